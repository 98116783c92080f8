"""The ways in which Limen shares work between threads."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import copy_context
from itertools import islice
from typing import Generic, TypeVar

A = TypeVar("A")
T = TypeVar("T")

MOST_THREADS = 4
"""In one process. With more, the interpreter's lock and a network's small layers eat the gain."""
_RUN_FOR_EACH_THREAD = 8


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Lender(Generic[T]):
    """Copies of something that serves one thread at a time, made only as threads collide."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._places = threading.Semaphore(MOST_THREADS)
        self._free: list[T] = []

    @contextmanager
    def borrow(self) -> Iterator[T]:
        with self._places:
            try:
                lent = self._free.pop()
            except IndexError:
                lent = self._make()
            try:
                yield lent
            finally:
                self._free.append(lent)


@contextmanager
def running_ahead(items: Iterator[T], count: int) -> Iterator[Iterator[T]]:
    """The items, up to `count` of which another thread makes in advance. It ends with the block."""
    if not count:
        yield items
        return
    thread = ThreadPoolExecutor(1)

    def take() -> list[T]:
        return next(([item] for item in items), [])

    def in_order() -> Iterator[T]:
        coming = deque(thread.submit(take) for _ in range(count))
        while taken := coming.popleft().result():
            coming.append(thread.submit(take))
            yield taken[0]

    try:
        yield in_order()
    finally:
        thread.shutdown(cancel_futures=True)


@contextmanager
def side_by_side(work: Callable[[A], T], items: Iterable[A], threads: int) -> Iterator[Iterator[T]]:
    """As `map`. Results come in runs, while the next run is made, which keeps the caches warm."""
    pool = ThreadPoolExecutor(threads)
    begun = (pool.submit(copy_context().run, work, item) for item in items)

    def in_order() -> Iterator[T]:
        following = list(islice(begun, _RUN_FOR_EACH_THREAD * threads))
        while run := following:
            following = list(islice(begun, len(run)))
            wait(run)
            yield from (future.result() for future in run)

    try:
        yield in_order()
    finally:
        pool.shutdown(cancel_futures=True)
