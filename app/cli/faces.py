"""Identifying, as a client of the API. A big or long clip goes as a job."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.markup import escape
from rich.progress import Progress

from app.cli.jobs import BIG_BYTES, JobFailed, run_job
from app.cli.output import progress_bar, show_table
from app.errors import InvalidInput

if TYPE_CHECKING:
    from app.cli.client import Client

AsJson = Annotated[bool, typer.Option("--json", help="Print the service's replies, one a line.")]

REQUESTS_AT_ONCE = 4
TOO_MUCH_FOR_A_REQUEST = ("clip_too_long", "body_too_large")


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
    from app.cli.client import Client, Refused

    client = Client.from_settings()
    groups = [files] if burst else [[file] for file in files]
    fields = {"method": method, "min_face_px": min_face_px, "source": source, "paths": bool(draw)}
    if draw and draw.resolve() in {path.resolve() for path in files}:
        raise InvalidInput("file_exists", "--draw would overwrite the original.")

    def ask(group: list[Path]) -> Any:
        try:
            return _identify(client, bar, gallery, group, fields)
        except (Refused, JobFailed) as refusal:
            if isinstance(refusal, Refused) and not refusal.is_about_the_files:
                raise
            typer.echo(f"{typer.format_filename(group[0])}: {refusal}", err=True)
            return None

    with progress_bar() as bar, ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        try:
            replies = list(bar.track(pool.map(ask, groups), len(groups), description="Identifying"))
        finally:
            client.interrupted.set()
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


def _identify(
    client: "Client", bar: Progress, gallery: str, files: list[Path], fields: dict[str, Any]
) -> Any:
    """The same reply, whether it comes from one request or from a job."""
    from app.cli.client import Refused, gallery_path

    parts = [("files", file) for file in files]
    if sum(file.stat().st_size for file in files) <= BIG_BYTES:
        try:
            return client.upload(f"{gallery_path(gallery)}/identify", parts, fields)
        except Refused as refusal:
            if refusal.code not in TOO_MUCH_FOR_A_REQUEST:
                raise
    title = escape(typer.format_filename(files[0].name))
    job, results = run_job(
        client, bar, title, parts, fields | {"kind": "identify", "gallery": gallery}
    )
    faces = sorted((result["face"] for result in results), key=lambda f: f["track"]["start_s"])
    return job["search"] | {"faces": faces}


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
