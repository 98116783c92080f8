"""What a still, an enrolment and a template cost, in processor time, memory and disk.

LIMEN_TEST_DATA=... LIMEN_MODELS_DIR=... python -m benchmarks.sizing [PHOTOS]
"""

import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import psutil

from app.catalog import Catalog
from app.matching.index import Index
from app.matching.template import Template
from benchmarks.measuring import cpu_seconds
from tests.corpus import jpeg, models_dir, shared_data
from tests.serving import Server

STILLS = 50
TEMPLATES = {"neural": 100_000, "dct": 50_000, "mrh": 3000}
BATCH_VALUES = 500_000


def index_bytes(descriptor):
    """For each template of one vector, as the index grows from that many to twice as many."""
    space, chance = Catalog(models_dir()).space(descriptor, "yunet"), np.random.default_rng(1)
    index, held = Index(space), []
    for _ in range(2):
        goal = len(index) + TEMPLATES[descriptor]
        while len(index) < goal:
            shape = BATCH_VALUES // space.dimension, 1, space.dimension
            batch = [Template(vectors, 1, 0.8) for vectors in chance.random(shape, np.float32)]
            index.add(range(len(index), len(index) + len(batch)), batch)
        held.append((psutil.Process().memory_info().rss, len(index)))
    return (held[1][0] - held[0][0]) / (held[1][1] - held[0][1])


def database_bytes(server):
    with closing(server.database()) as database, database.read() as connection:
        pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        return connection.exec_driver_sql(pages).scalar()


def enrolment(server, folder, photos):
    for number, photo in enumerate(photos):
        (folder / str(number)).mkdir(parents=True)
        shutil.copy(photo, folder / str(number))
    before = database_bytes(server), cpu_seconds(server), sum(server_times(server))
    started = time.perf_counter()
    done = server.run("enrol", "people", folder)
    took_s, enrolled = (
        time.perf_counter() - started,
        int(done.stdout.split("Enrolled")[1].split()[0]),
    )
    print(
        f"limen enrol: {enrolled} of {len(photos)} photos in {took_s:.1f} s; "
        f"{(cpu_seconds(server) - before[1]) / len(photos) * 1000:.1f} ms of one core each, "
        f"{(sum(server_times(server)) - before[2]) / len(photos) * 1000:.1f} of it in the service; "
        f"{(database_bytes(server) - before[0]) / enrolled / 1000:.1f} KB each in SQLite",
        flush=True,
    )


def server_times(server):
    return psutil.Process(server.process.pid).cpu_times()[:2]


def stills(server, photo):
    for width, height in ((800, 600), (1920, 1080)):
        scene = np.full((height, width, 3), 110, np.uint8)
        scene[100:350, 200:450] = cv2.imread(str(photo))
        still = jpeg(scene, 85)
        assert server.api.named("/v1/galleries/people", still)
        before = database_bytes(server), cpu_seconds(server)
        for _ in range(STILLS):
            server.api.faces("/v1/galleries/people", still)
        print(
            f"A {width}x{height} still of one person: "
            f"{(cpu_seconds(server) - before[1]) / STILLS * 1000:.0f} ms of one core; "
            f"{(database_bytes(server) - before[0]) / STILLS / 1000:.1f} KB in SQLite",
            flush=True,
        )


def main(count):
    photos = sorted((shared_data("lfw") / "images").rglob("*_0001.jpg"))[:count]
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(scratch, models_dir=models_dir(), workers=1) as server,
    ):
        enrolment(server, Path(scratch, "people"), photos)
        stills(server, photos[0])
    for descriptor in TEMPLATES:
        with ProcessPoolExecutor(1) as fresh:
            each = fresh.submit(index_bytes, descriptor).result()
        print(f"A `{descriptor}` template in the index: {each:.0f} bytes", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
