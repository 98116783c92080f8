"""Does the service slow down as a gallery grows? Times a restart, writes, searches and lists.

    LIMEN_MODELS_DIR=... python -m benchmarks.large_gallery [SUBJECTS]

The filler is written straight to SQL: random `neural` templates, and half as many sightings.
"""

import os
import statistics
import sys
import tempfile
import time
from contextlib import closing

import numpy as np
from sqlalchemy import select

from app.matching.template import Template
from app.store import galleries, sightings, subjects, templates
from app.store.schema import new_id, now
from tests.pictures import photo
from tests.serving import Server

SMALL = 1000
BATCH = 1000


def fill(server, name, count):
    chance = np.random.default_rng(1)
    with closing(server.database()) as database, database.write() as connection:
        gallery = galleries.locked(connection, name)
        real = connection.execute(select(sightings.table)).mappings().first()
        for start in range(0, count, BATCH):
            vectors = chance.standard_normal((BATCH, 1, 256), np.float32)
            vectors /= np.linalg.norm(vectors, axis=2, keepdims=True)
            people, faces, seen = [], [], []
            for number, vector in enumerate(vectors, start):
                owner = {"gallery_id": gallery.id, "subject_id": new_id()}
                people.append(
                    {"id": owner["subject_id"], "gallery_id": gallery.id}
                    | dict.fromkeys(("external_id", "name", "search_text"), f"e{number}")
                    | dict.fromkeys(("created_at", "updated_at"), now())
                )
                data = Template(vector, 1, 0.8).to_bytes()
                revision = gallery.revision + 1 + number
                faces.append(owner | {"id": revision, "model": gallery.model, "data": data})
                seen.append({**real, **owner, "id": new_id(), "seen_at": now()})
            connection.execute(subjects.table.insert(), people)
            connection.execute(templates.table.insert(), faces)
            connection.execute(sightings.table.insert(), seen[::2])
        galleries.update(connection, gallery.id, revision=revision, subject_count=count + 1)


def median_ms(step, repeats=30):
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        step()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


def measure(count):
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, models_dir=os.environ["LIMEN_MODELS_DIR"]) as server,
    ):
        gallery = server.api.new_gallery(name="large")
        ada = server.api.enrol(gallery, "ada", photo("ada", 0))
        assert server.api.named(gallery, photo("ada", 0)) == ["ada"]
        server.stop()
        fill(server, "large", count)
        figures = {"ready after a restart, ms": median_ms(server.start, 1)}
        figures["PSS before a worker starts, MB"] = server.memory_mb()
        api = server.api
        assert api.named(gallery, photo("ada", 0)) == ["ada"]

        def come_and_go():
            visitor = api.enrol(gallery, "visitor", photo("eve", 0))
            api.delete(f"{gallery}/subjects/{visitor['id']}").raise_for_status()

        def listing(kind, **query):
            return lambda: api.get(f"{gallery}/{kind}", params=query).raise_for_status()

        steps = {
            "identify a still": lambda: api.faces(gallery, photo("ada", 2)),
            "enrol and erase": come_and_go,
            "100 subjects": listing("subjects"),
            "search by part of a name": listing("subjects", search="nobody"),
            "100 pending sightings": listing("sightings", review="pending"),
            "one subject's sightings": listing("sightings", subject_id=ada["id"]),
        }
        figures |= {f"{name}, ms": median_ms(step) for name, step in steps.items()}
        figures["purge, ms"] = median_ms(lambda: api.post("/v1/purge").raise_for_status(), 1)
        return figures


if __name__ == "__main__":
    large = int(sys.argv[1]) if sys.argv[1:] else 200_000
    before, after = measure(SMALL), measure(large)
    print(f"{'subjects':32}{SMALL:>10,}{large:>10,}     ratio")
    for name, small in before.items():
        print(f"{name:32}{small:10.1f}{after[name]:10.1f}{after[name] / small:10.1f}")
