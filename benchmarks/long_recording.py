"""An hour of 1080p as one job: its peak memory, and the processor time of each kind of minute.

    LIMEN_TEST_DATA=... LIMEN_MODELS_DIR=... python -m benchmarks.long_recording [MINUTES]

The footage is the door clip, enlarged, at 15 fps and 4 Mbit/s with sensor noise. One segment in
twenty has the crowd of 24 in it; the others show the empty door.
"""

import sys
import tempfile
import threading
from pathlib import Path

import av

from benchmarks.cameras import write_1080p
from benchmarks.measuring import cpu_seconds
from tests.corpus import models_dir, shared_data
from tests.door import enrol_door
from tests.jobs.footage import joined
from tests.serving import Server

BUSY_ONE_IN = 20


def length_s(clip):
    with av.open(str(clip)) as container:
        return container.duration / av.time_base


def run(server, gallery, title, clip):
    peak_mb, over = [0], threading.Event()

    def watch():
        while not over.wait(0.5):
            peak_mb[0] = max(peak_mb[0], server.memory_mb())

    watcher, before_s = threading.Thread(target=watch, daemon=True), cpu_seconds(server)
    watcher.start()
    with clip.open("rb") as file:
        job = server.api.submit("identify", gallery, file)
    while not (ended := server.api.get(job).json())["ended_at"]:
        over.wait(1)
    over.set()
    watcher.join()
    assert ended["state"] == "succeeded", ended
    used_s, played_s = cpu_seconds(server) - before_s, ended["progress"]["total"]
    print(
        f"{title}: {played_s:.0f} s, {clip.stat().st_size / 1e6:.0f} MB, {ended['counts']}; "
        f"{used_s:.1f} s of one core, {played_s / used_s:.1f}x real time; "
        f"peak PSS {peak_mb[0]:.0f} MB",
        flush=True,
    )


def main(minutes):
    folder = shared_data("chokepoint")
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(scratch, models_dir=models_dir(), workers=1) as server,
    ):
        gallery = server.api.new_gallery()
        enrol_door(server.api, gallery, folder)
        busy, empty = (
            write_1080p(Path(scratch, f"{crowd}.mp4"), folder / "door.mp4", crowd)
            for crowd in (True, False)
        )
        run(server, gallery, "The empty door, with a worker's start", empty)
        run(server, gallery, "The empty door", empty)
        run(server, gallery, "The crowd", busy)
        count = int(minutes * 60 / length_s(empty)) + 1
        segments = [empty if number % BUSY_ONE_IN else busy for number in range(count)]
        run(server, gallery, "The whole recording", joined(segments, Path(scratch, "long.mp4")))


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 60)
