"""The long-lived parts of a running service, which every operation takes as `limen`."""

import copy
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

from filelock import FileLock

from app.arrays import Floats
from app.catalog import Catalog
from app.concurrency import MOST_THREADS, side_by_side, usable_cores
from app.faces.observed import Crop
from app.options import Observation, Options, Recipe
from app.service import worker
from app.service.folder import make_data_folder, open_database
from app.service.indexes import Indexes
from app.service.jobs.files import JobFiles
from app.service.jobs.queue import open_queue
from app.service.metrics import Metrics
from app.service.pool import WorkerPool
from app.service.uploads import Spool, Upload
from app.settings import Settings
from app.store.migrate import migrate

A = TypeVar("A")
T = TypeVar("T")

MANY = 16


class Limen:
    def __init__(self, settings: Settings) -> None:
        """Migrates the store. Starts no process and no thread."""
        self.settings = settings
        self.catalog = Catalog(settings.models_dir)
        self.default_descriptor = settings.default_descriptor or self.catalog.default_descriptor
        self.job_queue = open_queue(settings)
        make_data_folder(settings)
        self.database = open_database(settings)
        migrate(self.database)
        self.admin_key, self.admin_key_is_new = _admin_key(settings)
        self.metrics = Metrics()
        cores = min(usable_cores(), settings.workers, MOST_THREADS)
        self.workers = WorkerPool(settings, self.metrics, settings.workers, lone_cores=cores)
        self.job_workers = _job_workers(settings)
        self.job_files = JobFiles(settings.data_dir / "jobs")
        self.indexes = Indexes(self.database)
        self.spool = Spool(settings.data_dir / "uploads")
        self.rebuilding: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        """A lock for each gallery's id."""
        self.ready = threading.Event()
        """Set once every gallery's index is loaded."""
        self.stopping = threading.Event()

    def in_background(self) -> "Limen":
        """The same service, with its heavy work done by the workers that give way to requests."""
        view = copy.copy(self)
        view.workers = self.job_workers
        return view

    def observe(self, uploads: Sequence[Upload], recipe: Recipe, options: Options) -> Observation:
        files = [upload.content for upload in uploads]
        return self.workers.call(worker.observe, files, recipe, options)

    def each(self, work: Callable[[A], T], items: Collection[A]) -> list[T]:
        """For work that calls a worker. Only many items are worth starting more of those for."""
        if len(items) < MANY:
            return [work(item) for item in items]
        with side_by_side(work, items, self.workers.size) as results:
            return list(results)

    def describe(self, crops: Sequence[Crop], recipe: Recipe) -> list[Floats]:
        return self.workers.call(worker.describe_crops, crops, recipe)

    def close(self) -> None:
        self.workers.close()
        self.job_workers.close()
        self.spool.close()
        self.database.close()


def _job_workers(settings: Settings) -> WorkerPool:
    # On a busy machine they get a tenth of a core, which must not be taken for a hung decoder.
    patient = {
        "max_clip_s": settings.max_job_clip_s,
        "stall_timeout_s": 10 * settings.stall_timeout_s,
        "queue_timeout_s": threading.TIMEOUT_MAX,
    }
    # With metrics of their own, so that those on show are the requests'.
    return WorkerPool(
        settings.model_copy(update=patient),
        Metrics(),
        settings.job_slots,
        niceness=settings.job_niceness,
    )


def _admin_key(settings: Settings) -> tuple[str, bool]:
    """The key, and whether it was made just now."""
    with FileLock(settings.data_dir / "admin.lock"):
        if known := settings.known_admin_key():
            return known, False
        key = new_secret()
        settings.admin_key_file.touch(mode=0o600)
        settings.admin_key_file.write_text(key + "\n")
        return key, True


def new_secret() -> str:
    return f"limen_{secrets.token_urlsafe(32)}"
