"""Jobs, as a client of the API: starting one, following it with a bar, and managing them."""

import json
import secrets
import tempfile
import time
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import typer
from rich.progress import Progress

from app.cli.output import progress_bar, show_table
from app.errors import LimenError

if TYPE_CHECKING:
    from app.cli.client import Client

commands = typer.Typer(help="List, follow and cancel long work.", no_args_is_help=True)

BIG_BYTES = 32 * 1024**2
BIG_FILES = 40
OUTAGES = ("no_service", "no_replica", "database_unavailable")
OUTAGE_PATIENCE_S = 300
FIRST_POLL_S, SLOWEST_POLL_S = 0.05, 0.5


class JobFailed(LimenError):
    """A job failed or was cancelled. Its `id` is in `extra`."""


def is_big(files: Sequence[Path]) -> bool:
    return len(files) > BIG_FILES or sum(file.stat().st_size for file in files) > BIG_BYTES


def fits_a_zip(person: str) -> bool:
    return person.isprintable() and "\\" not in person


@contextmanager
def zipped(people: Mapping[str, Sequence[Path]]) -> Iterator[tuple[Path, dict[str, Path]]]:
    """A ZIP of the people, and the file behind each number in it; see `file_of`."""
    files: dict[str, Path] = {}
    with tempfile.TemporaryDirectory(prefix="limen-") as folder:
        with zipfile.ZipFile(Path(folder, "people.zip"), "w", strict_timestamps=False) as archive:
            for person, owned in people.items():
                for file in owned:
                    files[number := f"{len(files):06}"] = file
                    archive.write(file, f"people/{person}/{number}")
        yield Path(folder, "people.zip"), files


def file_of(result: Any, files: Mapping[str, Path]) -> Path:
    return files[result["file"]["filename"].rpartition("/")[2]]


def run_job(
    client: "Client",
    bar: Progress,
    title: str,
    files: Sequence[tuple[str, Path]],
    fields: Mapping[str, Any],
) -> tuple[Any, list[Any]]:
    """The job once it has succeeded, and its results. Ctrl-C cancels it."""
    sending = bar.add_task("Uploading", total=None)
    try:
        job = client.upload("/v1/jobs", files, fields, {"Idempotency-Key": secrets.token_hex(16)})
    finally:
        bar.remove_task(sending)
    try:
        job = _follow(client, bar, title, job["id"])
    except KeyboardInterrupt:
        client.call("POST", f"{_path(job['id'])}/cancel")
        typer.echo(f"Cancelled the job {job['id']}. What it had recorded stays.", err=True)
        raise
    return job, results_of(client, job["id"])


def results_of(client: "Client", job_id: str) -> list[Any]:
    return list(client.items(f"{_path(job_id)}/results"))


def _path(job_id: str) -> str:
    return f"/v1/jobs/{quote(job_id, safe='')}"


def _follow(client: "Client", bar: Progress, title: str, job_id: str) -> Any:
    task = bar.add_task(title, total=None)
    pause_s, told = FIRST_POLL_S, None
    while (job := _through_outages(client, job_id))["ended_at"] is None:
        if client.interrupted.wait(pause_s):
            raise KeyboardInterrupt
        pause_s = min(pause_s * 1.2, SLOWEST_POLL_S)
        progress, waiting = job["progress"], job["state"] == "queued"
        bar.update(
            task,
            description=f"{title} ({'queued' if waiting else progress['unit']})",
            completed=progress["done"],
            total=progress["total"],
        )
        if job["error"] and job["error"] != told:
            told = job["error"]
            typer.echo(f"The job will be tried again: {job['error']['detail']}", err=True)
    bar.remove_task(task)
    if job["state"] != "succeeded":
        cause = job["error"] or {"code": "cancelled", "detail": "The job was cancelled."}
        raise JobFailed(**cause, id=job_id)
    return job


def _through_outages(client: "Client", job_id: str) -> Any:
    """A job outlives a restart of the service, so whoever follows it should too."""
    deadline = time.monotonic() + OUTAGE_PATIENCE_S
    while True:
        try:
            return client.call("GET", _path(job_id))
        except LimenError as error:
            if error.code not in OUTAGES or time.monotonic() > deadline:
                raise
        if client.interrupted.wait(1):
            raise KeyboardInterrupt


@commands.command("list")
def list_jobs(gallery: str | None = None, state: str | None = None) -> None:
    """List the jobs, newest first."""
    from app.cli.client import Client

    filters = {name: value for name, value in (("gallery", gallery), ("state", state)) if value}
    rows = [
        (job["id"], job["kind"], job["gallery"], job["state"], _progress(job), job["created_at"])
        for job in Client.from_settings().items("/v1/jobs", **filters)
    ]
    show_table(("Id", "Kind", "Gallery", "State", "Progress", "Created"), rows)


def _progress(job: Any) -> str:
    done, total, unit = (job["progress"][name] for name in ("done", "total", "unit"))
    return f"{done:.0f}{'' if total is None else f' of {total:.0f}'} {unit}"


@commands.command()
def follow(job_id: str) -> None:
    """Wait for a job to end, then print its results as JSON, one a line."""
    from app.cli.client import Client

    client = Client.from_settings()
    client.call("GET", _path(job_id))
    with progress_bar() as bar:
        _follow(client, bar, "Working", job_id)
    for result in results_of(client, job_id):
        typer.echo(json.dumps(result))


@commands.command()
def cancel(job_id: str) -> None:
    """Stop a job. What it has recorded stays."""
    from app.cli.client import Client

    job = Client.from_settings().call("POST", f"{_path(job_id)}/cancel")
    typer.echo(f"The job's state is: {job['state']}.")
