"""The loops that run beside requests. To add one, add it to `loops`."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from app.service import housekeeping
from app.service.context import Limen
from app.service.jobs import runner
from app.service.logs import log_failure
from app.service.loop import Loop

RETRY_S = 5
STOP_WAIT_S = 5


def retire_spare_workers(limen: Limen) -> None:
    limen.workers.retire_spares()


def loops(limen: Limen) -> list[Loop]:
    interval_s = limen.settings.housekeeping_interval_s
    return [
        Loop(housekeeping.follow_indexes, interval_s),
        Loop(housekeeping.erase_expired_subjects, min(interval_s, 2)),
        Loop(housekeeping.expire_records, interval_s),
        Loop(housekeeping.purge_if_due, interval_s),
        Loop(retire_spare_workers, interval_s),
        *runner.loops(limen),
    ]


@contextmanager
def running(limen: Limen, chosen: Sequence[Loop]) -> Iterator[None]:
    threads = [
        threading.Thread(target=_repeat, args=(limen, loop), name=loop.step.__name__, daemon=True)
        for loop in chosen
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        limen.stopping.set()
        limen.workers.close()
        for thread in threads:
            thread.join(STOP_WAIT_S)


def _repeat(limen: Limen, loop: Loop) -> None:
    while not limen.stopping.is_set():
        pause_s = loop.pause_s
        try:
            loop.step(limen)
        except Exception as error:
            log_failure(f"{loop.step.__name__} failed", error)
            # Until the indexes are loaded, a long pause would keep the service unready.
            pause_s = pause_s if limen.ready.is_set() else min(pause_s, RETRY_S)
        limen.stopping.wait(pause_s)
