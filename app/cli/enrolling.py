"""Enrolling and calibrating, as a client of the API. Big inputs go as jobs."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.progress import Progress

from app.cli.faces import REQUESTS_AT_ONCE
from app.cli.jobs import JobFailed, file_of, fits_a_zip, is_big, results_of, run_job, zipped
from app.cli.output import progress_bar
from app.errors import InvalidInput
from app.folders import files_in, people_in

if TYPE_CHECKING:
    from app.cli.client import Client

FILES_A_REQUEST = 20
FILES_A_JOB, BYTES_A_JOB = 20_000, 1024**3
"""A larger folder goes as several jobs, which bounds the ZIP in the temporary folder."""
People = dict[str, list[Path]]
Refusal = tuple[Path, str]
Outcome = tuple[str | None, Path, str | None]
"""A person, a file, and why it was refused."""


def enrol(
    gallery: str,
    folder: Annotated[Path, typer.Argument(exists=True)],
    descriptor: Annotated[str | None, typer.Option(help="For a gallery that is new.")] = None,
    replace: Annotated[bool, typer.Option(help="Delete each person's earlier samples.")] = False,
    allow_conflict: Annotated[
        bool, typer.Option(help="Accept faces that match someone else.")
    ] = False,
    name_encoding: Annotated[
        str | None, typer.Option(help="For a ZIP whose names are not Unicode, such as cp850.")
    ] = None,
) -> None:
    """Enrol FOLDER, or a ZIP of it, which has a subfolder of photos or clips for each person.

    The gallery is made if it is new. Running this again adds only what is new.
    """
    from app.cli.client import Client

    people, loose = people_in(folder) if folder.is_dir() else ({}, [])
    client = Client.from_settings()
    _ensure_gallery(client, gallery, descriptor)
    fields = {"replace": replace, "allow_conflict": allow_conflict}
    outcomes: list[Outcome] = [(None, file, "It is in no person's subfolder.") for file in loose]
    outcomes += [(who, folder / who, "The folder is empty.") for who in people if not people[who]]
    big = is_big([file for files in people.values() for file in files])
    by_job = {who: files for who, files in people.items() if files and big and fits_a_zip(who)}
    direct = {who: files for who, files in people.items() if files and who not in by_job}
    job = fields | {"kind": "import", "gallery": gallery, "name_encoding": name_encoding}
    with progress_bar() as bar:
        if not people:
            for result in run_job(client, bar, "Enrolling", [("files", folder)], job)[1]:
                outcomes.append(_outcome(result, Path(result["file"]["filename"])))
        for some in _in_batches(by_job):
            with zipped(some) as (archive, files):
                _, results = run_job(client, bar, "Enrolling", [("files", archive)], job)
            outcomes += [_outcome(result, file_of(result, files)) for result in results]
        outcomes += _by_requests(client, bar, gallery, direct, fields)
    _sum_up(outcomes)


def _sum_up(outcomes: list[Outcome]) -> None:
    refusals = [(file, cause) for _, file, cause in outcomes if cause]
    for file, cause in refusals:
        typer.echo(f"{typer.format_filename(file)}: {cause}", err=True)
    everyone = {person for person, _, _ in outcomes if person}
    enrolled = {person for person, _, cause in outcomes if not cause}
    typer.echo(
        f"Enrolled {len(enrolled)} of {len(everyone)} people from "
        f"{len(outcomes) - len(refusals)} files; {len(refusals)} refused."
    )
    if enrolled != everyone or not enrolled:
        raise typer.Exit(1)


def _outcome(result: Any, file: Path) -> Outcome:
    error = result["file"]["error"]
    return result["external_id"], file, _cause(error) if error else None


def _in_batches(people: People) -> Iterator[People]:
    batch: People = {}
    count = size = 0
    for person, files in people.items():
        batch[person] = files
        count += len(files)
        size += sum(file.stat().st_size for file in files)
        if count >= FILES_A_JOB or size >= BYTES_A_JOB:
            yield batch
            batch, count, size = {}, 0, 0
    if batch:
        yield batch


def _by_requests(
    client: "Client", bar: Progress, gallery: str, people: People, fields: dict[str, Any]
) -> Iterator[Outcome]:
    def enrol_one(person: str) -> list[Outcome]:
        files = people[person]
        causes = dict(_enrol_person(client, gallery, files, fields | {"subject": person}))
        return [(person, file, causes.get(file)) for file in files]

    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        for some in bar.track(pool.map(enrol_one, people), len(people), description="Enrolling"):
            yield from some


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
) -> list[Refusal]:
    from app.cli.client import Refused, gallery_path

    refusals: list[Refusal] = []
    for start in range(0, len(files), FILES_A_REQUEST):
        batch = files[start : start + FILES_A_REQUEST]
        try:
            parts = [("files", file) for file in batch]
            results = client.upload(f"{gallery_path(gallery)}/enrol", parts, fields)["files"]
            fields = fields | {"replace": False}
        except Refused as refusal:
            if not refusal.is_about_the_files:
                raise
            whole = [{"error": {"detail": refusal.detail}}] * len(batch)
            results = refusal.extra.get("files", whole)
        outcomes = zip(batch, results, strict=True)
        refusals += [(file, _cause(got["error"])) for file, got in outcomes if got["error"]]
    return refusals


def _cause(error: Any) -> str:
    """The API's cure for several faces is a field that a folder cannot carry."""
    if error.get("code") == "several_faces":
        return f"{len(error['faces'])} faces were found. Crop it to one, or use the API's `box`."
    return str(error["detail"])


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

    client = Client.from_settings()
    people = people_in(folder)[0] if folder else {}
    known = [(person, file) for person, owned in people.items() for file in owned]
    unknown = files_in(strangers) if strangers else []
    parts = [("known", file) for _, file in known] + [("strangers", file) for file in unknown]
    with progress_bar() as bar:
        if is_big([file for _, file in parts]) and all(map(fits_a_zip, people)):
            job = {"kind": "calibrate", "gallery": gallery, "use_sightings": sightings}
            report = _calibrate_by_job(client, bar, people, unknown, job)
        else:
            bar.add_task(f"Calibrating on {len(parts)} files", total=None)
            fields = {"subjects": [person for person, _ in known], "use_sightings": sightings}
            reply = client.upload(f"{gallery_path(gallery)}/calibration", parts, fields)
            report = reply["report"]
            for skipped in reply["skipped"]:
                typer.echo(f"{skipped['filename']}: {skipped['error']['detail']}", err=True)
    typer.echo(json.dumps(report, indent=2))


def _calibrate_by_job(
    client: "Client", bar: Progress, people: People, strangers: list[Path], fields: dict[str, Any]
) -> Any:
    with zipped(people) as (known, ours), zipped({"strangers": strangers}) as (unknown, others):
        parts = [("files", known)] * bool(ours) + [("strangers", unknown)] * bool(others)
        results: list[Any] = []
        try:
            job, results = run_job(client, bar, "Calibrating", parts, fields)
        except JobFailed as failure:
            results = results_of(client, failure.extra["id"])
            raise
        finally:
            for result in results:
                file = file_of(result, ours if result["external_id"] else others)
                cause = result["file"]["error"]["detail"]
                typer.echo(f"{typer.format_filename(file)}: {cause}", err=True)
    return job["calibration"]
