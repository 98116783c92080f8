"""Worker processes that start on demand and can be killed, so bad media fails one request."""

import logging
import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from app.errors import InvalidInput, LimenError, Unavailable
from app.service import worker
from app.service.logs import log
from app.service.metrics import Metrics
from app.service.worker import Bench, Message
from app.settings import Settings

P = ParamSpec("P")
T = TypeVar("T")

START_TIMEOUT_S = 60
CANCEL_CHECK_S = 0.1


class _Worker:
    def __init__(self, settings: Settings, niceness: int) -> None:
        # Forking would copy the service's threads' locks and its database connections.
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        arguments = (far_end, settings.models_dir, settings.media_limits, settings.float32)
        self.process = context.Process(target=worker.run, args=arguments, daemon=True)
        self.process.start()
        far_end.close()
        if niceness and self.process.pid and hasattr(os, "setpriority"):
            # Before it has any thread, since on Linux each has its own, taken from its maker.
            with suppress(OSError):
                own = os.getpriority(os.PRIO_PROCESS, 0)
                os.setpriority(os.PRIO_PROCESS, self.process.pid, own + niceness)
        self.reusable = False
        self.cores = 1
        """For the task in hand."""
        self.has_been_alone = False
        self.idle_since = time.monotonic()

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()


class WorkerPool:
    """Calls block their thread while they wait for a worker, and while it works."""

    def __init__(
        self,
        settings: Settings,
        metrics: Metrics,
        size: int,
        *,
        lone_cores: int = 1,
        niceness: int = 0,
    ) -> None:
        """A task gets `lone_cores` if it is the only one when it starts, and else one."""
        self.size = size
        self._lone_cores = lone_cores
        self._niceness = niceness
        self._settings = settings
        self._metrics = metrics
        self._places = threading.Semaphore(size)
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._tasks = 0
        """Under way or waiting."""
        self._closed = False

    def call(
        self, task: Callable[Concatenate[Bench, P], T], *arguments: P.args, **_: P.kwargs
    ) -> T:
        with self._borrow() as lent, self._metrics.stage("observe"):
            [(_kind, result)] = self._converse(lent, task, arguments, None)
        return cast(T, result)

    def stream(
        self,
        task: Callable[..., Iterator[T]],
        *arguments: Any,
        cancel: threading.Event | None = None,
    ) -> Generator[T, None, None]:
        """The task's items as they come. Closing this early, or `cancel`, ends the worker."""
        with self._borrow() as lent, self._metrics.stage("observe"):
            for kind, item in self._converse(lent, task, arguments, cancel):
                if kind == "item":
                    yield item

    def retire_spares(self, keep_warm: int = 1) -> None:
        """Give back the memory of workers that have long been idle."""
        cutoff = time.monotonic() - worker.IDLE_AFTER_S
        with self._lock:
            oldest = self._idle[: len(self._idle) - keep_warm]
            spares = [spare for spare in oldest if spare.idle_since < cutoff]
            self._idle = [kept for kept in self._idle if kept not in spares]
        for spare in spares:
            spare.stop()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            idle, self._idle = self._idle, []
            for busy in self._busy:
                busy.process.kill()
        for spare in idle:
            spare.stop()

    @contextmanager
    def _borrow(self) -> Iterator[_Worker]:
        with ExitStack() as held:
            self._count_tasks(+1)
            held.callback(self._count_tasks, -1)
            with self._metrics.stage("queue"):
                if not self._places.acquire(timeout=self._settings.queue_timeout_s):
                    raise Unavailable("busy", "All workers are busy. Try again shortly.")
            held.callback(self._places.release)
            lent = self._take()
            held.callback(self._give_back, lent)
            if not lent.reusable:
                self._await_start(lent)
            yield lent

    def _count_tasks(self, change: int) -> None:
        with self._lock:
            self._tasks += change

    def _take(self) -> _Worker:
        with self._lock:
            if self._closed:
                raise _stopping()
            for dead in [idle for idle in self._idle if not idle.process.is_alive()]:
                self._idle.remove(dead)
                dead.stop()
            alone = self._tasks == 1
            if alone:
                # Networks for several cores are 60 MB more, so only one worker comes to hold them.
                self._idle.sort(key=lambda idle: idle.has_been_alone)
            lent = self._idle.pop() if self._idle else _Worker(self._settings, self._niceness)
            lent.cores = self._lone_cores if alone else 1
            lent.has_been_alone |= alone
            self._busy.add(lent)
            return lent

    def _give_back(self, lent: _Worker) -> None:
        with self._lock:
            self._busy.remove(lent)
            if lent.reusable and not self._closed:
                lent.idle_since = time.monotonic()
                self._idle.append(lent)
                return
        lent.stop()

    def _await_start(self, lent: _Worker) -> None:
        try:
            if (
                lent.pipe.poll(max(START_TIMEOUT_S, self._settings.stall_timeout_s))
                and lent.pipe.recv()
            ):
                return
        except (EOFError, OSError):
            pass
        raise Unavailable("no_worker", "A worker process could not start; see the service's log.")

    def _converse(
        self,
        lent: _Worker,
        task: Callable[..., Any],
        arguments: tuple[Any, ...],
        cancel: threading.Event | None,
    ) -> Iterator[tuple[Message, Any]]:
        lent.reusable = False
        try:
            lent.pipe.send((task, arguments, lent.cores))
            while self._await_message(lent, cancel):
                kind, value = lent.pipe.recv()
                lent.reusable = kind in ("done", "refused")
                if kind == "refused":
                    raise value
                if kind == "failed":
                    raise self._lost("crashed", **value)
                if kind != "alive":
                    yield kind, value
                if kind == "done":
                    return
        except (EOFError, OSError):
            raise self._lost("crashed", exit_code=lent.process.exitcode) from None

    def _await_message(self, lent: _Worker, cancel: threading.Event | None) -> bool:
        deadline = time.monotonic() + self._settings.stall_timeout_s
        while not (cancel and cancel.is_set()):
            if lent.pipe.poll(CANCEL_CHECK_S):
                return True
            if time.monotonic() > deadline:
                raise self._lost("stalled")
        return False

    def _lost(self, cause: str, **facts: Any) -> LimenError:
        if self._closed:
            return _stopping()
        self._metrics.workers_lost.labels(cause).inc()
        log(f"worker {cause}", logging.ERROR, **facts)
        return InvalidInput(
            f"decoder_{cause}",
            f"The process that read this file {cause}. The file is probably damaged.",
        )


def _stopping() -> Unavailable:
    return Unavailable("stopping", "The service is stopping.")
