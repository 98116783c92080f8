"""The queue between machines: Celery on Redis."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from celery import Celery, signals
from kombu.connection import Connection
from kombu.exceptions import ChannelError, OperationalError
from redis import RedisError

from app.errors import Unavailable

QUEUE = "limen"
TASK = "limen.run_due_jobs"
TIMEOUT_S = 3


class CeleryQueue:
    def __init__(self, url: str) -> None:
        self._celery = Celery("limen", broker=url, set_as_current=False)
        self._celery.conf.update(
            task_default_queue=QUEUE,
            task_ignore_result=True,
            task_publish_retry=False,
            # Together, these keep a busy worker from holding calls that an idle one could take.
            task_acks_late=True,
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
            worker_cancel_long_running_tasks_on_connection_loss=False,
            worker_enable_prefetch_count_reduction=False,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            broker_transport_options={
                "socket_connect_timeout": TIMEOUT_S,
                "socket_timeout": TIMEOUT_S,
                "socket_keepalive": True,
            },
        )

    def send(self, count: int = 1) -> None:
        with self._connect() as connection:
            for _ in range(count):
                self._celery.send_task(TASK, connection=connection, ignore_result=True)

    def length(self) -> int:
        with self._connect() as connection:
            channel: Any = connection.default_channel
            try:
                declared = channel.queue_declare(QUEUE, passive=True)
            except ChannelError:
                return 0  # Redis keeps no empty list.
            return int(declared.message_count)

    def consume(self, work: Callable[[], None], slots: int, on_stop: Callable[[], None]) -> None:
        """Calls `work` for each message, until a signal ends the process."""

        def run_due_jobs() -> None:
            work()

        self._celery.task(run_due_jobs, name=TASK, shared=False)
        signals.worker_shutting_down.connect(lambda **_: on_stop(), weak=False)
        # With a receiver here, Celery leaves the logs as they are.
        signals.setup_logging.connect(lambda **_: None, weak=False)
        # Threads, since the heavy work is in Limen's own processes, which it can kill.
        self._celery.Worker(
            pool_cls="threads",
            concurrency=slots,
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with self._celery.connection_for_write(transport_options={"max_retries": 0}) as fresh:
                yield fresh
        except (OperationalError, RedisError, OSError) as error:
            raise Unavailable(
                "queue_unavailable", "The job queue cannot be reached at the moment."
            ) from error
