"""Real PostgreSQL and Redis servers on loopback, from the system's packages."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.serving import eventually

NOT_INSTALLED = "server is not installed"


class _Store:
    """Its port and its folder outlast a restart."""

    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.password = secrets.token_hex(8)
        self.folder = Path(tempfile.mkdtemp(prefix="limen-store-"))
        self.as_user = {}

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                self.command(), stdout=log, stderr=log, cwd=self.folder, **self.as_user
            )
        eventually(lambda: self.process.poll() is not None or self.answers(), 60)
        assert self.process.poll() is None, (self.folder / "log").read_text()
        return self

    def crash(self):
        self.process.send_signal(self.CRASH)
        self.process.wait(30)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder, ignore_errors=True)


class PostgreSQL(_Store):
    CRASH = signal.SIGQUIT
    """Ends all its processes at once, and the next start recovers from the log."""

    def __init__(self):
        found = shutil.which("initdb") or max(
            Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
        )
        if not found:
            pytest.skip(f"the PostgreSQL {NOT_INSTALLED}")
        super().__init__()
        self.tools = Path(found).resolve().parent
        self.url = f"postgresql://limen:{self.password}@127.0.0.1:{self.port}/postgres"
        (self.folder / "password").write_text(self.password)
        if os.geteuid() == 0:  # It refuses to run as root.
            self.as_user = {"user": "nobody"}
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, "nobody")
        options = ["--auth=scram-sha-256", "--pwfile=password", "--encoding=UTF8", "--locale=C"]
        subprocess.run(
            [self.tools / "initdb", "-D", "data", "-U", "limen", "--no-sync", *options],
            cwd=self.folder,
            check=True,
            capture_output=True,
            **self.as_user,
        )

    def command(self):
        where = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [self.tools / "postgres", "-D", "data", *where]

    def answers(self):
        ask = [self.tools / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
        return subprocess.call(ask) == 0


class Redis(_Store):
    """Keeps nothing on the disk, so a restart loses every message."""

    CRASH = signal.SIGKILL

    def __init__(self):
        if not shutil.which("redis-server"):
            pytest.skip(f"the Redis {NOT_INSTALLED}")
        super().__init__()
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}"

    def command(self):
        where = ["--bind", "127.0.0.1", "--port", str(self.port)]
        return ["redis-server", *where, "--requirepass", self.password, "--save", ""]

    def answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
