"""Tells the processes that run jobs that there is one to run.

A message is only a call to work: whoever gets it takes the oldest job that SQL says is due. So a
lost or repeated message does no harm, and a dead worker's job goes ahead of newer ones.
"""

import queue
from typing import Protocol

from app.errors import InvalidInput
from app.settings import Settings


class Queue(Protocol):
    def send(self, count: int = 1) -> None: ...

    def length(self) -> int:
        """The calls that nobody has taken yet. Raises `Unavailable` while the queue is away."""


class LocalQueue:
    """For the threads of this process."""

    def __init__(self) -> None:
        self._calls: queue.SimpleQueue[None] = queue.SimpleQueue()

    def send(self, count: int = 1) -> None:
        for _ in range(count):
            self._calls.put(None)

    def length(self) -> int:
        return self._calls.qsize()

    def take(self, patience_s: float) -> bool:
        try:
            self._calls.get(timeout=patience_s)
        except queue.Empty:
            return False
        return True


def open_queue(settings: Settings) -> Queue:
    if settings.redis_url is None:
        return LocalQueue()
    try:
        from app.service.jobs.cluster import CeleryQueue
    except ModuleNotFoundError:
        raise InvalidInput(
            "invalid_setting", "LIMEN_REDIS_URL needs the extra `cluster`: pip install '.[cluster]'"
        ) from None
    return CeleryQueue(settings.redis_url.get_secret_value())
