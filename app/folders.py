"""Folders of people, as they come from a camera, a Mac or Windows."""

from pathlib import Path, PurePath

from app.errors import InvalidInput

CLUTTER = {"thumbs.db", "desktop.ini", "__macosx", "@eadir"}


def is_clutter(relative: PurePath) -> bool:
    return any(part.startswith(".") or part.lower() in CLUTTER for part in relative.parts)


def files_in(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if not is_clutter(path.relative_to(folder)))
    return sorted(path for path in found if path.is_file())


def people_in(folder: Path) -> tuple[dict[str, list[Path]], list[Path]]:
    """The files in each subfolder, by its name; and the files that are in none."""
    entries = sorted(path for path in folder.iterdir() if not is_clutter(Path(path.name)))
    people = {entry.name: files_in(entry) for entry in entries if entry.is_dir()}
    if not people:
        raise InvalidInput(
            "no_people", f"{folder} needs a subfolder for each person, as in {folder}/Ada/1.jpg"
        )
    return people, [entry for entry in entries if not entry.is_dir()]
