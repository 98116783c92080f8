"""One process's hold on a job, through which the job saves everything that it saves."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection

from app.errors import StorageFull, Unavailable
from app.service.actor import Actor
from app.service.context import Limen
from app.service.schemas.jobs import NewJob
from app.store import job_results, jobs
from app.store.paging import Record
from app.store.schema import now

RENEW_EVERY_S = 1.0
WATCH_EVERY_S = 0.1


class Interrupted(Exception):
    """The job was cancelled or taken over, or this process is stopping."""


@dataclass
class Step:
    """One transaction: what the job did, what it found, and where it would go on from."""

    connection: Connection
    checkpoint: dict[str, Any] | None = None
    results: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    """What each counts as, and its row."""


def lease_end(limen: Limen) -> datetime:
    return now() + timedelta(seconds=limen.settings.job_lease_s)


class Lease:
    def __init__(self, limen: Limen, job: Record) -> None:
        self._limen = limen
        self.job = job
        self.options = NewJob(kind=job["kind"], gallery=job["gallery"], **job["options"])
        # Its entries in the audit log are found by the job's id.
        self.actor = Actor(job["key_id"], "job", "admin", request_id=job["id"])
        self.done: float = job["done"]
        self.total: float | None = job["total"]
        self.report: dict[str, Any] = dict(job["report"])
        self.counts: Counter[str] = Counter(job["counts"])
        self.interrupted = threading.Event()

    def check(self) -> None:
        if self.interrupted.is_set():
            raise Interrupted

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        over = threading.Event()
        thread = threading.Thread(target=self._renew_until, args=(over,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()

    @contextmanager
    def step(self, *, last: bool = False) -> Iterator[Step]:
        """Commits only while the lease holds, so that no step is ever taken twice."""
        self.check()
        # A power cut may undo a step, but its checkpoint goes with it. The last one deletes the
        # upload, so that one waits for the disk.
        with self._limen.database.write(flush=last) as connection:
            step = Step(connection)
            yield step
            first = self.counts.total() + 1
            self.counts.update(kind for kind, _ in step.results)
            if last:
                self.done = self.total = self.done if self.total is None else self.total
            values = {
                **self._renewal(),
                "tries": 1,
                "error": None,
                "checkpoint": step.checkpoint,
                "counts": self.counts,
                "result_count": self.counts.total(),
                "report": self.report,
                **(jobs.ending("succeeded") if last else {}),
            }
            if not jobs.update_leased(connection, self.job, **values):
                raise Interrupted
            rows = [
                {"job_id": self.job["id"], "number": number, **row}
                for number, (_, row) in enumerate(step.results, first)
            ]
            job_results.insert(connection, rows)

    def give_back(self, error: dict[str, str] | None, pause_s: float, *, blame: bool) -> None:
        """Without `blame`, this does not count as one of the job's tries."""
        with self._limen.database.write(flush=False) as connection:
            latest = jobs.find(connection, id=self.job["id"]) or self.job
            jobs.update_leased(
                connection,
                self.job,
                state="queued",
                lease_id=None,
                due_at=now() + timedelta(seconds=pause_s),
                tries=latest["tries"] - (not blame),
                error=error,
            )

    def _renewal(self) -> dict[str, Any]:
        return {"due_at": lease_end(self._limen), "done": self.done, "total": self.total}

    def _renew_until(self, over: threading.Event) -> None:
        renewed = time.monotonic()
        while not over.wait(WATCH_EVERY_S):
            held = not self._limen.stopping.is_set()
            if held and time.monotonic() - renewed > RENEW_EVERY_S:
                renewed = time.monotonic()
                with (
                    suppress(Unavailable, StorageFull),
                    self._limen.database.write(flush=False) as connection,
                ):
                    held = jobs.update_leased(connection, self.job, **self._renewal())
            if not held:
                self.interrupted.set()
                return
