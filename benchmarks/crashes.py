"""Kills the service at random moments under load, and checks that nothing acknowledged is lost.

python -m benchmarks.crashes [KILLS]
"""

import itertools
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx

from tests.pictures import photo
from tests.serving import Server

GALLERY = "/v1/galleries/crashes"
MOST_SUBJECTS = 40
"""Few enough for one search to list them all as candidates."""


class Ledger:
    """What the service has acknowledged. A write cut off by the kill may go either way."""

    def __init__(self):
        self.present = {}
        self.erased = set()
        self.searches = set()
        self.counts = Counter()
        self._numbers = itertools.count()

    def enrol(self, api):
        if len(self.present) >= MOST_SUBJECTS:
            time.sleep(0.01)
            return
        files = photo("ada", 0), photo("ada", 1)
        subject = api.enrol(GALLERY, f"E{next(self._numbers)}", *files, allow_conflict=True)
        self.present[subject["id"]] = None
        self.counts["enrolments"] += 1

    def erase(self, api):
        if len(self.present) < 5:
            time.sleep(0.01)
            return
        subject_id = random.choice(list(self.present))
        del self.present[subject_id]
        api.delete(f"{GALLERY}/subjects/{subject_id}").raise_for_status()
        self.erased.add(subject_id)
        self.counts["erasures"] += 1

    def search(self, api):
        gone = set(self.erased)
        reply = api.upload(f"{GALLERY}/identify", photo("ada", 0), top_k=100).raise_for_status()
        assert not gone & candidates(reply.json()["faces"])
        self.searches.add(reply.json()["id"])
        self.counts["searches"] += 1

    def check(self, server):
        api = server.api
        stored = {subject["id"]: subject for subject in api.items(f"{GALLERY}/subjects")}
        assert self.present.keys() <= stored.keys(), "an acknowledged enrolment is lost"
        assert not self.erased & stored.keys(), "an acknowledged erasure is undone"
        logged = {entry["id"] for entry in api.items("/v1/audit", action="identify", limit=1000)}
        assert self.searches <= logged, "an answered search is not in the log"
        assert api.get(GALLERY).json()["subject_count"] == len(stored)
        indexed = candidates(api.faces(GALLERY, photo("ada", 0), top_k=100))
        assert indexed == stored.keys(), "the index differs from SQL"
        with closing(server.database()) as database, database.read() as connection:
            rows = {
                table: connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar()
                for table in ("templates", "samples", "sample_features")
            }
        assert all(subject["sample_count"] == 2 for subject in stored.values())
        assert list(rows.values()) == [len(stored), 2 * len(stored), 2 * len(stored)], rows
        assert len(list(server.data_dir.glob("uploads/process-*"))) == 1
        self.present = dict.fromkeys(stored)


def candidates(faces):
    return {candidate["subject"]["id"] for face in faces for candidate in face["candidates"]}


def until_killed(step, api):
    with suppress(httpx.TransportError):
        while api.get("/healthz"):
            step(api)


def crash_repeatedly(folder, kills):
    moments, ledger = random.Random(1), Ledger()
    steps = (ledger.enrol, ledger.enrol, ledger.erase, ledger.search)
    with Server(folder) as server:
        server.api.new_gallery(name="crashes")
        for _ in range(kills):
            ledger.check(server)
            with ThreadPoolExecutor(len(steps)) as pool:
                clients = [pool.submit(until_killed, step, server.api) for step in steps]
                time.sleep(moments.uniform(0.3, 2))
                server.stop(signal.SIGKILL)
            for client in clients:
                client.result()
            server.start()
        ledger.check(server)
    return {"kills": kills, "acknowledged": ledger.counts.total(), **ledger.counts}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print("Nothing lost:", crash_repeatedly(scratch, int(sys.argv[1]) if sys.argv[1:] else 50))
