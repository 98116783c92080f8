"""Reading, cancelling and deleting jobs. Admins see all in their galleries, others their own."""

from sqlalchemy import Connection

from app.errors import InvalidInput, NotFound
from app.service import rebuilding
from app.service.actor import Actor
from app.service.context import Limen
from app.service.jobs import results
from app.service.schemas.common import Page
from app.service.schemas.jobs import Job, JobKind, JobResult, Unit
from app.store import erasures, galleries, job_results, jobs
from app.store.paging import Record, Slice

UNITS: dict[JobKind, Unit] = {
    "identify": "seconds",
    "import": "files",
    "calibrate": "files",
    "rebuild": "subjects",
}


def described(row: Record) -> Job:
    progress = {"done": row["done"], "total": row["total"], "unit": UNITS[row["kind"]]}
    facts = {**row, "progress": progress, "search": None, "calibration": None, **row["report"]}
    return Job.model_validate(facts)


def get(limen: Limen, actor: Actor, job_id: str) -> Job:
    with limen.database.read() as connection:
        return described(_visible(connection, actor, job_id))


def page(limen: Limen, actor: Actor, wanted: Slice, **filters: str | None) -> Page[Job]:
    own = None if actor.role == "admin" else actor.id
    with limen.database.read() as connection:
        rows, cursor = jobs.page(connection, wanted, within=actor.galleries, key_id=own, **filters)
    return Page[Job](items=[described(row) for row in rows], next=cursor)


def result_page(limen: Limen, actor: Actor, job_id: str, wanted: Slice) -> Page[JobResult]:
    after = wanted.cursor or "0"
    if not (after.isdecimal() and len(after) < 10):
        raise InvalidInput("invalid_cursor", "`cursor` must be the `number` of a result.")
    # A write, since looking up names holds their subjects.
    with limen.database.write(flush=False) as connection:
        _visible(connection, actor, job_id)
        rows = job_results.after(connection, job_id, int(after), wanted.limit + 1)
        items = results.with_names(connection, rows[: wanted.limit])
    more = len(rows) > wanted.limit
    return Page[JobResult](items=items, next=str(items[-1].number) if more else None)


def cancel(limen: Limen, actor: Actor, job_id: str) -> Job:
    with limen.database.write() as connection:
        _stop(connection, actor, _visible(connection, actor, job_id))
        job = described(_visible(connection, actor, job_id))
    limen.job_files.delete(job_id)
    return job


def delete(limen: Limen, actor: Actor, job_id: str) -> None:
    with limen.database.write() as connection:
        job = _visible(connection, actor, job_id)
        _stop(connection, actor, job)
        jobs.delete(connection, job_id)
        erasures.note(connection)
        gallery = galleries.current(connection, job["gallery_id"])
        actor.log(connection, "job.delete", gallery, job_id=job_id)
    limen.job_files.delete(job_id)


def _stop(connection: Connection, actor: Actor, job: Record) -> None:
    # The gallery's lock comes before the job's, here as in the job's own steps.
    gallery = galleries.current(connection, job["gallery_id"], lock=True)
    if jobs.cancel(connection, job["id"]):
        if job["kind"] == "rebuild":
            rebuilding.abandon(connection, gallery)
        actor.log(connection, "job.cancel", gallery, job_id=job["id"])


def _visible(connection: Connection, actor: Actor, job_id: str) -> Record:
    row = jobs.find(connection, id=job_id)
    if (
        row is None
        or (actor.role != "admin" and row["key_id"] != actor.id)
        or (actor.galleries is not None and row["gallery"] not in actor.galleries)
    ):
        raise NotFound("job_not_found", "There is no job with this id that this key may see.")
    return row
