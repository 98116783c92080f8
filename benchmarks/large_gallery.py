"""Does the service slow down as a gallery grows? Times a restart, writes, searches and lists.

LIMEN_MODELS_DIR=... python -m benchmarks.large_gallery [SUBJECTS]
"""

import sys

from benchmarks.filling import GALLERY, filled
from benchmarks.measuring import print_growth, seconds
from tests.pictures import photo


def measure(count):
    with filled(count, pictures=False) as (server, ada):
        figures = {"ready after a restart, ms": 1000 * seconds(server.start)}
        figures["PSS before a worker starts, MB"] = server.memory_mb()
        api = server.api
        assert api.named(GALLERY, photo("ada", 0)) == ["ada"]

        def come_and_go():
            visitor = api.enrol(GALLERY, "visitor", photo("eve", 0))
            api.delete(f"{GALLERY}/subjects/{visitor['id']}").raise_for_status()

        def listing(kind, **query):
            return lambda: api.get(f"{GALLERY}/{kind}", params=query).raise_for_status()

        steps = {
            "identify a still": lambda: api.faces(GALLERY, photo("ada", 2)),
            "enrol and erase": come_and_go,
            "100 subjects": listing("subjects"),
            "search by part of a name": listing("subjects", search="nobody"),
            "100 pending sightings": listing("sightings", review="pending"),
            "one subject's sightings": listing("sightings", subject_id=ada["id"]),
        }
        figures |= {f"{name}, ms": 1000 * seconds(step, 30) for name, step in steps.items()}
        figures["purge, ms"] = 1000 * seconds(lambda: api.post("/v1/purge").raise_for_status())
        return figures


if __name__ == "__main__":
    print_growth(measure, 1000, int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
