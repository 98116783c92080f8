"""Runs jobs, in the service or in `limen worker`, and sweeps up after processes that died."""

import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import exc

from app.errors import InvalidInput, LimenError, NotFound, StorageFull, Unavailable
from app.service import rebuilding
from app.service.context import Limen
from app.service.galleries import retention_days
from app.service.jobs import calibrating, identifying, importing, intake
from app.service.jobs.lease import Interrupted, Lease, lease_end
from app.service.jobs.queue import LocalQueue
from app.service.logs import log, log_failure
from app.service.loop import Loop
from app.store import galleries, jobs
from app.store.schema import now

MOST_TRIES = 5
"""A job fails once it has crashed this often without getting any further."""
RETRY_S = 2
SWEEP_EVERY_S = 2
FAILED_REBUILD_REST = timedelta(hours=1)
CRASHED = {"code": "job_crashed", "detail": "The process that ran this job died again and again."}
FAULT = {"code": "internal_error", "detail": "Limen failed. The log has more, by this job's id."}


def _rebuild(limen: Limen, lease: Lease) -> None:
    def note(done: int, total: int) -> None:
        with lease.step():
            lease.done, lease.total = done, total

    while not rebuilding.advance(limen, lease.job["gallery_id"], 60, note):
        lease.check()
    with lease.step(last=True):
        pass


TASKS: dict[str, Callable[[Limen, Lease], None]] = {
    "identify": identifying.run,
    "import": importing.run,
    "calibrate": calibrating.run,
    "rebuild": _rebuild,
}


def loops(limen: Limen) -> list[Loop]:
    """With Redis, the service leaves the running to `limen worker`."""
    slots = limen.settings.job_slots if isinstance(limen.job_queue, LocalQueue) else 0
    interval_s = limen.settings.housekeeping_interval_s
    return [
        Loop(call_for_due_jobs, SWEEP_EVERY_S),
        Loop(start_due_rebuilds, min(interval_s, SWEEP_EVERY_S)),
        Loop(clear_away_jobs, interval_s),
        *[Loop(answer_local_calls, 0)] * slots,
    ]


def answer_local_calls(limen: Limen) -> None:
    assert isinstance(limen.job_queue, LocalQueue)
    if limen.job_queue.take(patience_s=0.2):
        run_due_jobs(limen)


def run_due_jobs(limen: Limen) -> None:
    """One after another, until none is left. While the database is away, the sweep calls again."""
    with suppress(Unavailable, StorageFull):
        while not limen.stopping.is_set():
            with limen.database.write(flush=False) as connection:
                job = jobs.claim(connection, lease_end(limen))
            if job is None:
                return
            log("job started", job_id=job["id"], kind=job["kind"], tries=job["tries"])
            _try(limen.in_background(), Lease(limen, job))
            with limen.database.read() as connection:
                after = jobs.find(connection, id=job["id"])
            if after is None or after["state"] not in jobs.ACTIVE:
                limen.job_files.delete(job["id"])
            log("job left", job_id=job["id"], state=after["state"] if after else "deleted")


def _try(limen: Limen, lease: Lease) -> None:
    if lease.job["tries"] > MOST_TRIES:
        _fail(limen, lease, lease.job["error"] or CRASHED)
        return
    try:
        with lease.kept_alive():
            TASKS[lease.job["kind"]](limen, lease)
    except Interrupted:
        lease.give_back(None, 0, blame=False)
    except LimenError as error:
        cause = {"code": error.code, "detail": error.detail}
        log("job stopped", logging.WARNING, job_id=lease.job["id"], code=error.code)
        if isinstance(error, Unavailable | StorageFull):
            lease.give_back(cause, RETRY_S, blame=False)
        elif error.code.startswith("decoder_"):  # Perhaps it was killed from outside.
            lease.give_back(cause, 0, blame=True)
        else:
            _fail(limen, lease, cause)
    except exc.IntegrityError:  # Something that it refers to was erased meanwhile.
        lease.give_back(None, 0, blame=True)
    except Exception as error:
        log_failure(f"job {lease.job['id']} failed", error)
        _fail(limen, lease, FAULT)


def _fail(limen: Limen, lease: Lease, cause: dict[str, str]) -> None:
    with suppress(NotFound), limen.database.write() as connection:
        gallery = galleries.current(connection, lease.job["gallery_id"], lock=True)
        if jobs.update_leased(connection, lease.job, **jobs.ending("failed") | {"error": cause}):
            if lease.job["kind"] == "rebuild":
                rebuilding.abandon(connection, gallery)
            lease.actor.log(connection, "job.fail", gallery, outcome="failed", code=cause["code"])


def call_for_due_jobs(limen: Limen) -> None:
    """For jobs whose process died, or whose message was lost."""
    limen.job_workers.retire_spares(keep_warm=0)
    with limen.database.read() as connection:
        due = jobs.count_due(connection)
    if due and (lacking := due - limen.job_queue.length()) > 0:
        limen.job_queue.send(lacking)


def start_due_rebuilds(limen: Limen) -> None:
    with limen.database.read() as connection:
        every = galleries.every(connection)
    for gallery in every:
        with suppress(Unavailable, InvalidInput, NotFound):
            if limen.rebuilding[gallery.id].locked() or not rebuilding.is_due(limen, gallery):
                continue
            with limen.database.read() as connection:
                last = jobs.find(connection, gallery_id=gallery.id, kind="rebuild")
            if last and last["state"] in jobs.ACTIVE:
                continue
            # A change that someone has just asked for does not wait out an earlier failure.
            failed_at = last and last["state"] == "failed" and last["ended_at"]
            if gallery.next_recipe or not failed_at or now() - failed_at > FAILED_REBUILD_REST:
                intake.submit_due_rebuild(limen, gallery.id)


def clear_away_jobs(limen: Limen) -> None:
    """Uploads that a crash left behind, and jobs that are past their retention."""
    settled = limen.job_files.settled()
    with limen.database.read() as connection:
        left_behind = settled - jobs.active_ids(connection)
        expired: list[str] = []
        for gallery in galleries.every(connection):
            days = min(limen.settings.job_retention_days, retention_days(limen, gallery))
            expired += jobs.ended_before(connection, gallery.id, now() - timedelta(days=days))
    for job_id in left_behind:
        limen.job_files.delete(job_id)
    for job_id in expired:
        with limen.database.write(flush=False) as connection:
            jobs.delete(connection, job_id)
