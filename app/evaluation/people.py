"""A user's own folder of people, read as sessions of takes."""

import filecmp
import re
import unicodedata
from collections import defaultdict
from pathlib import Path

from app.errors import InvalidInput
from app.evaluation.result import Problem
from app.evaluation.takes import UNREADABLE, Take, cause_of, printable
from app.folders import people_in
from app.media.files import open_media
from app.media.info import MediaLimits

Sessions = list[list[Take]]


def read_people(folder: Path, skipped: list[Problem]) -> dict[str, Sessions]:
    """PERSON/FILE, PERSON/SESSION/FILE, or PERSON/SESSION/CLIP/FRAME."""
    by_folder, loose = people_in(folder)
    skipped += [_skip("", path, "It is in no person's folder.") for path in loose]
    people: dict[str, Sessions] = defaultdict(list)
    for name, files in by_folder.items():
        person = unicodedata.normalize("NFC", printable(name))
        if sessions := _sessions(person, folder / name, files, skipped):
            people[person] += sessions
        else:
            skipped.append(_skip(person, folder / name, "The folder has no picture or clip."))
    if len(people) < 2:
        detail = f"{folder} needs a subfolder of pictures or clips for each of two or more people."
        raise InvalidInput("bad_data", detail)
    return dict(people)


def _sessions(person: str, folder: Path, files: list[Path], skipped: list[Problem]) -> Sessions:
    grouped: dict[str, dict[Path, list[Path]]] = defaultdict(lambda: defaultdict(list))
    by_size: dict[int, list[Path]] = defaultdict(list)
    for path in sorted(files, key=_natural_order):
        try:
            with open_media([path], MediaLimits()) as media:
                still = media.info.kind == "image"
        except UNREADABLE as error:
            skipped.append(_skip(person, path, cause_of(error)))
            continue
        parts = path.relative_to(folder).parts
        is_frame = still and len(parts) > 2
        if not is_frame:
            # A copy would be recognised for nothing, and flatter every figure.
            alike = by_size[path.stat().st_size]
            if first := next((each for each in alike if filecmp.cmp(each, path, False)), None):
                skipped.append(_skip(person, path, f"It is a copy of {printable(first.name)}."))
                continue
            alike.append(path)
        grouped[parts[0]][path.parent if is_frame else path].append(path)
    sessions = [[Take.of(person, take) for take in each.values()] for each in grouped.values()]
    return [[take] for take in sessions[0]] if len(sessions) == 1 else sessions


def _natural_order(path: Path) -> list[str]:
    """So that 2.jpg comes before 10.jpg."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in path.parts]


def _skip(person: str, path: Path, detail: str) -> Problem:
    return Problem("skipped", person, printable(path), detail)
