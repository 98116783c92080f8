"""Enrolling, identifying and calibrating, as a client of the API."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.output import progress_bar, show_table
from app.errors import InvalidInput
from app.folders import files_in, people_in

if TYPE_CHECKING:
    from app.cli.client import Client

Folder = Annotated[Path, typer.Argument(exists=True, file_okay=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print the service's replies, one a line.")]

REQUESTS_AT_ONCE = 4
FILES_A_REQUEST = 20
FAULTS_OF_THE_FILES = (400, 409, 413, 415, 422)
Refusal = tuple[Path, str]


def enrol(
    gallery: str,
    folder: Folder,
    descriptor: Annotated[str | None, typer.Option(help="For a gallery that is new.")] = None,
    replace: Annotated[bool, typer.Option(help="Delete each person's earlier samples.")] = False,
    allow_conflict: Annotated[
        bool, typer.Option(help="Accept faces that match someone else.")
    ] = False,
) -> None:
    """Enrol FOLDER, which has a subfolder of photos or clips for each person.

    The gallery is made if it is new. Running this again adds only what is new.
    """
    from app.cli.client import Client

    people, loose = people_in(folder)
    client = Client.from_settings()
    _ensure_gallery(client, gallery, descriptor)
    refusals = [(file, "It is in no person's subfolder.") for file in loose]
    enrolled = accepted = 0

    def enrol_one(person: str) -> tuple[int, list[Refusal]]:
        if not people[person]:
            return 0, [(folder / person, "The folder is empty.")]
        fields = {"subject": person, "replace": replace, "allow_conflict": allow_conflict}
        return _enrol_person(client, gallery, people[person], fields)

    with progress_bar() as bar, ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        results = pool.map(enrol_one, people)
        for kept, refused in bar.track(results, len(people), description="Enrolling"):
            enrolled += kept > 0
            accepted += kept
            refusals += refused
    for file, cause in refusals:
        typer.echo(f"{typer.format_filename(file)}: {cause}", err=True)
    typer.echo(
        f"Enrolled {enrolled} of {len(people)} people from {accepted} files; "
        f"{len(refusals)} refused."
    )
    if enrolled < len(people):
        raise typer.Exit(1)


def _ensure_gallery(client: "Client", name: str, descriptor: str | None) -> None:
    from app.cli.client import Refused, gallery_path

    try:
        found = client.call("GET", gallery_path(name))
    except Refused as refusal:
        if refusal.code != "gallery_not_found":
            raise
        found = client.call("POST", "/v1/galleries", json={"name": name, "descriptor": descriptor})
        typer.echo(f"Made the gallery {name}, with the descriptor {found['descriptor']}.")
    if descriptor not in (None, found["descriptor"]):
        raise InvalidInput("gallery_exists", f"{name} exists, and uses {found['descriptor']}.")


def _enrol_person(
    client: "Client", gallery: str, files: list[Path], fields: dict[str, Any]
) -> tuple[int, list[Refusal]]:
    from app.cli.client import Refused, gallery_path

    refusals: list[Refusal] = []
    for start in range(0, len(files), FILES_A_REQUEST):
        batch = files[start : start + FILES_A_REQUEST]
        try:
            parts = [("files", file) for file in batch]
            results = client.upload(f"{gallery_path(gallery)}/enrol", parts, fields)["files"]
            fields = fields | {"replace": False}
        except Refused as refusal:
            if refusal.extra.get("status") not in FAULTS_OF_THE_FILES:
                raise
            whole = [{"error": {"detail": refusal.detail}}] * len(batch)
            results = refusal.extra.get("files", whole)
        outcomes = zip(batch, results, strict=True)
        refusals += [(file, _cause(got["error"])) for file, got in outcomes if got["error"]]
    return len(files) - len(refusals), refusals


def _cause(error: Any) -> str:
    """The API's cure for several faces is a field that a folder cannot carry."""
    if error.get("code") == "several_faces":
        return f"{len(error['faces'])} faces were found. Crop it to one, or use the API's `box`."
    return str(error["detail"])


def identify(
    gallery: str,
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False)],
    as_json: AsJson = False,
    draw: Annotated[
        Path | None,
        typer.Option(metavar="OUT", help="Write an annotated copy; for several files, a folder."),
    ] = None,
    burst: Annotated[bool, typer.Option(help="Take the files as one clip's frames.")] = False,
    method: Annotated[str | None, typer.Option(help="average, knn or gmm.")] = None,
    min_face_px: Annotated[int | None, typer.Option(help="Leave out smaller faces.")] = None,
    source: Annotated[str | None, typer.Option(help="The camera, for the sightings.")] = None,
) -> None:
    """Say who is in each image or clip."""
    from app.cli.client import Client, Refused, gallery_path

    client = Client.from_settings()
    groups = [files] if burst else [[file] for file in files]
    fields = {"method": method, "min_face_px": min_face_px, "source": source, "paths": bool(draw)}
    if draw and draw.resolve() in {path.resolve() for path in files}:
        raise InvalidInput("file_exists", "--draw would overwrite the original.")

    def ask(group: list[Path]) -> Any:
        parts = [("files", file) for file in group]
        try:
            return client.upload(f"{gallery_path(gallery)}/identify", parts, fields)
        except Refused as refusal:
            if refusal.extra.get("status") not in FAULTS_OF_THE_FILES:
                raise
            typer.echo(f"{typer.format_filename(group[0])}: {refusal}", err=True)
            return None

    with progress_bar() as bar, ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        replies = list(bar.track(pool.map(ask, groups), len(groups), description="Identifying"))
    answers = [(group, reply) for group, reply in zip(groups, replies, strict=True) if reply]
    if as_json:
        for group, reply in answers:
            typer.echo(json.dumps({"file": str(group[0]), **reply}))
    elif answers:
        columns = ("File", "Time", "Decision", "Name", "Distance", "Confidence", "Box")
        show_table(columns, [row for group, reply in answers for row in _rows(group[0], reply)])
    if draw:
        from app.cli.drawing import draw_all

        for written in draw_all(answers, draw, as_folder=len(groups) > 1):
            typer.echo(f"Wrote {typer.format_filename(written)}", err=True)
    if len(answers) < len(groups):
        raise typer.Exit(1)


def _rows(file: Path, reply: Any) -> list[tuple[object, ...]]:
    name = typer.format_filename(file) + ("" if reply["media"]["complete"] else " (cut off)")
    still = reply["media"]["kind"] == "image"
    return [
        (
            name,
            None if still else "{start_s:.1f}-{end_s:.1f} s".format(**face["track"]),
            face["decision"] + (f" ({face['reason']})" if face["reason"] else ""),
            face["subject"] and face["subject"]["name"],
            face["distance"],
            face["confidence"],
            "{x},{y},{width},{height}".format(**face["box"]),
        )
        for face in reply["faces"]
    ] or [(name, None, "no face", None, None, None, None)]


def calibrate(
    gallery: str,
    folder: Annotated[Path | None, typer.Argument(exists=True, file_okay=False)] = None,
    strangers: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Footage in which nobody is enrolled."),
    ] = None,
    sightings: Annotated[bool, typer.Option(help="Also use confirmed sightings.")] = True,
) -> None:
    """Fit a gallery's thresholds to footage from the site.

    FOLDER has a subfolder for each enrolled person, named by their external id.
    """
    from app.cli.client import Client, gallery_path

    people = people_in(folder)[0] if folder else {}
    known = [(person, file) for person, owned in people.items() for file in owned]
    parts = [("known", file) for _, file in known]
    parts += [("strangers", file) for file in (files_in(strangers) if strangers else [])]
    fields = {"subjects": [person for person, _ in known], "use_sightings": sightings}
    with progress_bar() as bar:
        bar.add_task(f"Calibrating on {len(parts)} files", total=None)
        reply = Client.from_settings().upload(f"{gallery_path(gallery)}/calibration", parts, fields)
    for skipped in reply["skipped"]:
        typer.echo(f"{skipped['filename']}: {skipped['error']['detail']}", err=True)
    typer.echo(json.dumps(reply["report"], indent=2))
