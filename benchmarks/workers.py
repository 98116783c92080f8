"""Workers on Celery: two one-core workers against one, and how soon a killed one's job goes on.

    LIMEN_TEST_DATA=... LIMEN_MODELS_DIR=... python -m benchmarks.workers [CLIPS]

It needs PostgreSQL, Redis and two idle cores, which the workers share with those and the service.
"""

import os
import signal
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.corpus import models_dir, shared_data
from tests.door import enrol_door
from tests.jobs.cluster import cluster, holder_of
from tests.jobs.footage import joined
from tests.serving import LIMEN, Worker

POLL_S = 0.25


def finish(api, jobs):
    """Their counts. Asks seldom, since asking takes from the same cores."""
    counts = []
    for job in jobs:
        while not (seen := api.get(job).json())["ended_at"]:
            time.sleep(POLL_S)
        assert seen["state"] == "succeeded", seen
        counts.append(seen["counts"])
    return counts


def batch_s(api, gallery, clip, count):
    started = time.perf_counter()
    finish(api, [api.submit("identify", gallery, clip) for _ in range(count)])
    return time.perf_counter() - started


def failover(api, gallery, clip, workers):
    [undisturbed] = finish(api, [api.submit("identify", gallery, clip, source="whole")])
    job = api.submit("identify", gallery, clip, source="killed")
    api.job_once(job, lambda seen: seen["result_count"], 300)
    holder_of(job, workers).stop(signal.SIGKILL)
    killed_at, so_far = time.perf_counter(), api.get(job).json()
    assert so_far["state"] == "running"
    api.job_once(job, lambda seen: seen["progress"]["done"] > so_far["progress"]["done"], 300)
    resumed_s = time.perf_counter() - killed_at
    [counts] = finish(api, [job])
    kept = [len(api.items(f"{gallery}/sightings", source=source)) for source in ("whole", "killed")]
    print(
        f"A worker killed at {so_far['progress']['done']:.0f} s of the clip: its job was past that "
        f"point {resumed_s:.0f} s later.\n  Undisturbed: {undisturbed}, {kept[0]} sightings. "
        f"Killed: {counts}, {kept[1]} sightings."
    )


def main(folder, clips):
    door = shared_data("chokepoint") / "door.mp4"
    with (
        cluster(folder, 1, 0, models_dir=models_dir()) as site,
        ExitStack() as started,
    ):
        [service] = site.replicas
        gallery = service.api.new_gallery()
        enrol_door(service.api, gallery, door.parent)
        workers, times = [], []
        for core in sorted(os.sched_getaffinity(0))[:2]:
            pinned = ("taskset", "--cpu-list", str(core), *LIMEN)
            worker = Worker(folder / f"worker-{core}", service, command=pinned)
            workers.append(started.enter_context(worker))
            batch_s(service.api, gallery, door.read_bytes(), len(workers))  # warms them up
            times.append(batch_s(service.api, gallery, door.read_bytes(), clips))
            print(
                f"{clips} clips on {len(workers)} one-core workers: {times[-1]:.1f} s", flush=True
            )
        print(f"Two workers are {times[0] / times[1]:.2f} times as fast as one.", flush=True)
        long = joined([door] * 3, folder / "long.mp4").read_bytes()
        failover(service.api, gallery, long, workers)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 20)
