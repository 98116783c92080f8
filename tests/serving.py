"""Real `limen serve` processes and a client for them, for tests, benchmarks and the demo."""

import os
import re
import secrets
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil
from sqlalchemy import make_url

from app.store.database import Database, sqlite_url

LIMEN = (sys.executable, "-m", "app")
ADMIN_KEY = "admin-key-for-tests"


def new_database_url(server=None):
    """An empty database on that server or LIMEN_TEST_DATABASE_URL's; else None, for SQLite."""
    if not (server := server or os.environ.get("LIMEN_TEST_DATABASE_URL")):
        return None
    name = f"limen_{secrets.token_hex(6)}"
    database = Database(server)
    with database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
    database.close()
    return make_url(server).set(database=name).render_as_string(hide_password=False)


def eventually(check, seconds=20):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.05)
    return result


class Api(httpx.Client):
    def __init__(self, url, key=ADMIN_KEY):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        super().__init__(base_url=url, headers=headers, timeout=120, trust_env=False)

    def new_gallery(self, **fields):
        """Its path."""
        name = fields.pop("name", f"g-{secrets.token_hex(4)}")
        self.post("/v1/galleries", json={"name": name, **fields}).raise_for_status()
        return f"/v1/galleries/{name}"

    def upload(self, path, *files, headers=None, **fields):
        """Each file is bytes, or (filename, bytes)."""
        parts = [("files", f if isinstance(f, tuple) else ("upload", f)) for f in files]
        return self.post(path, files=parts, data=fields, headers=headers)

    def enrol(self, gallery, subject, *files, **fields):
        """The subject."""
        reply = self.upload(f"{gallery}/enrol", *files, subject=subject, **fields)
        assert reply.status_code == 201, reply.text
        return reply.json()["subject"]

    def faces(self, gallery, *files, **fields):
        reply = self.upload(f"{gallery}/identify", *files, **fields)
        assert reply.status_code == 200, reply.text
        return reply.json()["faces"]

    def named(self, gallery, *files, **fields):
        """The external ids of the matches."""
        faces = self.faces(gallery, *files, **fields)
        return [face["subject"]["external_id"] for face in faces if face["subject"]]

    def items(self, path, **query):
        page = self.get(path, params=query).raise_for_status().json()
        rest = self.items(path, **query | {"cursor": page["next"]}) if page["next"] else []
        return page["items"] + rest

    def submit(self, kind, gallery, *files, **fields):
        """The path of a new job."""
        reply = self.try_submit(kind, gallery, *files, **fields)
        assert reply.status_code == 202, reply.text
        return reply.headers["location"]

    def try_submit(self, kind, gallery, *files, headers=None, strangers=None, **fields):
        parts = [("kind", (None, kind)), ("gallery", (None, gallery.rsplit("/")[-1]))]
        parts += [("files", ("upload", file)) for file in files]
        parts += [("strangers", ("upload", strangers))] if strangers else []
        return self.post("/v1/jobs", files=parts, data=fields, headers=headers)

    def job_once(self, job, holds, seconds=120):
        """The job, as soon as `holds` is true of it."""
        return eventually(lambda: holds(seen := self.get(job).json()) and seen, seconds)

    def ended(self, job, seconds=120):
        return self.job_once(job, lambda seen: seen["ended_at"], seconds)

    def results(self, job, seconds=120):
        """Those of a job that must succeed."""
        ended = self.ended(job, seconds)
        assert ended["state"] == "succeeded", ended
        return self.items(f"{job}/results")

    def with_key(self, role, galleries=None):
        new = {"name": role, "role": role, "galleries": galleries}
        return Api(self.base_url, self.post("/v1/keys", json=new).raise_for_status().json()["key"])


class Server:
    """Offline and on the built-in tier, unless the settings say otherwise."""

    def __init__(self, folder, *, command=LIMEN, env=None, **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = self.folder / "data"
        self.command = command
        self.extra_env = env or {}
        self.settings = {"data_dir": self.data_dir, "offline": True, "admin_key": ADMIN_KEY}
        # On a busy machine, jobs that give way to everything else would take minutes.
        self.settings["job_niceness"] = 0
        if "database_url" not in settings:
            self.settings["database_url"] = new_database_url()
        self.settings |= settings
        self.process = None

    @property
    def env(self):
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("LIMEN_")}
        ours = {f"LIMEN_{k.upper()}": str(v) for k, v in self.settings.items() if v is not None}
        return inherited | ours | self.extra_env

    def launch(self, *arguments):
        with (self.folder / "out").open("w") as out, (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [*self.command, *arguments],
                env=self.env,
                cwd=self.folder,
                stdout=out,
                stderr=log,
            )

    def start(self):
        self.launch("serve", "--port", "0")
        try:
            self.url = eventually(self._announced_url, 60)
            self.api = Api(self.url, self.settings["admin_key"])
            eventually(lambda: self.api.get("/readyz").is_success, 120)
        except BaseException:
            self.process.kill()
            raise
        return self

    def _announced_url(self):
        assert self.process.poll() is None, self.log
        found = re.search(r"Limen is at (\S+),", self.output)
        return found and found[1]

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(40)

    def restart(self, **settings):
        self.stop()
        self.settings |= settings
        return self.start()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self.api.close()

    @property
    def output(self):
        return (self.folder / "out").read_text()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def run(self, *arguments):
        """The command line, with this service's settings."""
        return subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=300,
        )

    def database(self):
        return Database(self.settings["database_url"] or sqlite_url(self.data_dir / "limen.db"))

    def workers(self):
        children = psutil.Process(self.process.pid).children()
        living = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
        return [child for child in living if "--multiprocessing-fork" in child.cmdline()]

    def memory_mb(self):
        """PSS over all its processes."""
        service = psutil.Process(self.process.pid)
        return sum(p.memory_full_info().pss for p in [service, *service.children()]) / 1e6


class Worker(Server):
    """A `limen worker` with the settings of a service."""

    def __init__(self, folder, service, *, command=LIMEN, **settings):
        super().__init__(folder, command=command, **service.settings | settings)

    def start(self):
        self.launch("worker")
        eventually(lambda: self.process.poll() is not None or "is ready" in self.output, 60)
        assert self.process.poll() is None, self.log
        return self

    def __exit__(self, *_):
        self.stop()
