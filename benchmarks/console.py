"""Is each page of the console usable within a second, however large the gallery?

    LIMEN_MODELS_DIR=... python -m benchmarks.console [SUBJECTS]

The filler is written straight to SQL: each subject has a template, a picture and ten sightings,
and each sighting a picture and an entry in the audit log. A time is from the click, or from the
reload, until the page's content and every face on the screen are drawn.
"""

import os
import sys
import tempfile
import time
from contextlib import closing, suppress

import numpy as np
import psutil
from sqlalchemy import bindparam, select

from app.store import audit, samples, sightings, subjects
from app.store.schema import new_id, now
from benchmarks.large_gallery import fill
from tests.console.browsing import Console, chromium
from tests.pictures import photo
from tests.serving import Server

SMALL = 1000
SIGHTINGS_EACH = 10
REPEATS = 5

UNTIL_DRAWN = """async ([path, selector]) => {
    const old = path && document.querySelector("main");
    const started = path ? performance.now() : 0;
    if (path) location.hash = `#/${path}`;
    const onScreen = (element) => element.getBoundingClientRect().top < innerHeight;
    const waiting = () => old?.isConnected || !document.querySelector(selector)
        || [...document.querySelectorAll(".portrait:empty")].some(onScreen);
    const deadline = performance.now() + 30_000;
    do {
        await new Promise(requestAnimationFrame);
        if (performance.now() > deadline) throw new Error(`${selector} was never drawn`);
    } while (waiting());
    return performance.now() - started;
}"""


def add_pictures_and_sightings(server):
    with closing(server.database()) as database, database.write() as connection:

        def first(table, *where):
            return connection.execute(select(table).where(*where)).mappings().first()

        sample, crop = first(samples.table), first(sightings.crops)
        sighting = first(sightings.table, sightings.table.c.id == crop["sighting_id"])
        entry = first(audit.table, audit.table.c.action == "identify")
        connection.execute(sightings.table.delete())
        people = connection.scalars(select(subjects.table.c.id)).all()
        faces = [{**sample, "id": new_id(), "subject_id": person} for person in people]
        connection.execute(samples.table.insert(), faces)
        connection.execute(
            subjects.table.update().where(subjects.table.c.id == bindparam("person")),
            [{"person": face["subject_id"], "thumbnail_sample_id": face["id"]} for face in faces],
        )
        for _ in range(SIGHTINGS_EACH):
            seen = [{**sighting, "id": new_id(), "subject_id": p, "seen_at": now()} for p in people]
            crops = [{**crop, "sighting_id": one["id"]} for one in seen]
            connection.execute(sightings.table.insert(), seen)
            connection.execute(sightings.crops.insert(), crops)
            connection.execute(audit.table.insert(), [{**entry, "id": new_id()} for _ in seen])


def cpu_ms():
    """Of the service and the browser together. Other work on the machine hardly changes it."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total * 1000


def time_pages(console, person, last_name):
    pages = {
        "A person": (f"people/{person}", ".facts"),
        "Try": ("try", ".dropzone"),
        "Review": ("review", ".sighting"),
        "Review, one person": (f"review/{person}", ".sighting"),
        "Cameras": ("cameras", ".empty"),
        "Jobs": ("jobs", ".empty"),
        "Matching": ("settings", ".option"),
        "Audit log": ("settings/audit", "tbody tr"),
        "People": ("people", ".tile"),
    }
    page, costs = console.page, {}

    def note(name, step, *arguments):
        before = cpu_ms()
        costs.setdefault(name, []).append((step(*arguments), cpu_ms() - before))

    def reload():
        page.reload(wait_until="commit")
        return page.evaluate(UNTIL_DRAWN, [None, ".tile"])

    def search():
        started = time.perf_counter()
        console.fill("Search by name or ID", last_name)
        page.evaluate(UNTIL_DRAWN, [None, ".tiles li:only-child"])
        return (time.perf_counter() - started) * 1000

    for _ in range(REPEATS):
        for name, target in pages.items():
            note(name, page.evaluate, UNTIL_DRAWN, target)
        note("People, on a reload", reload)
        note("People, a search", search)
    assert console.errors == []
    return {name: np.median(pairs, axis=0) for name, pairs in costs.items()}


def measure(browser, count):
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, models_dir=os.environ["LIMEN_MODELS_DIR"]) as server,
    ):
        gallery = server.api.new_gallery(name="large")
        ada = server.api.enrol(gallery, "ada", photo("ada", 0))
        assert server.api.named(gallery, photo("ada", 0)) == ["ada"]
        server.stop()
        fill(server, "large", count)
        add_pictures_and_sightings(server)
        console = Console(browser, server.start().url).sign_in(path="try")
        with closing(console.page.context):
            return time_pages(console, ada["id"], f"e{count - 1}")


if __name__ == "__main__":
    large = int(sys.argv[1]) if sys.argv[1:] else 10_000
    with chromium() as browser:
        before, after = measure(browser, SMALL), measure(browser, large)
    print(f"{'subjects; median ms':24}{SMALL:>10,}{large:>10,}     ratio       CPU")
    for name, (small, _) in before.items():
        wall, cpu = after[name]
        print(f"{name:24}{small:10.0f}{wall:10.0f}{wall / small:10.1f}{cpu:10.0f}")
    print(f"load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
