"""A watcher process, from outside. Decoders never load into the service's own process."""

import multiprocessing
import os
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from app.service import logs
from app.service.cameras.messages import Command
from app.settings import Settings


class Watcher:
    def __init__(self, settings: Settings) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, far_end = context.Pipe()
        setup = settings.models_dir, settings.media_limits, settings.float32
        arguments = far_end, settings.log_level, *setup, settings.camera_timeout_s
        self._process = context.Process(target=_run, args=arguments, daemon=True)
        self._process.start()
        far_end.close()
        self._sending = threading.Lock()

    def send(self, session: int, command: Command) -> None:
        """From any thread. That the process has died is found out by whoever reads the pipe."""
        with self._sending, suppress(OSError):
            self.pipe.send((session, command))

    def kill(self) -> None:
        self._process.kill()
        self._process.join()
        with self._sending:
            self.pipe.close()


def _run(pipe: Connection, log_level: str, *setup: Any) -> None:
    # A signal to the whole group is for the service, which first records what is in view.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    logs.configure(log_level)
    from app.service.cameras.watching import serve

    with suppress(EOFError, OSError):
        serve(pipe, *setup)
    os._exit(0)  # the service has gone, and threads may be inside FFmpeg
