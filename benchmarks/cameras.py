"""Live cameras over RTSP: how soon is a person named, and how many cameras does the machine hold?

    python -m benchmarks.cameras [COUNT...] [--float32]

It needs LIMEN_TEST_DATA, LIMEN_MODELS_DIR and GStreamer's RTSP server, which shares the cores.
A delay runs from when a person's face is first usable in the stream to when an event stream's
client has their name. The busy cameras all show the same crowd at the same time.
"""

import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

import av
import cv2
import numpy as np

from app.evaluation.footage import door_boxes
from app.media.info import MediaLimits
from app.options import Options, Recipe
from app.pipeline import Observer
from benchmarks.measuring import cpu_seconds, parser_with_precision
from tests.corpus import models_dir, shared_data
from tests.door import DOOR_FPS, enrol_door
from tests.listeners import EventStream
from tests.serving import Server, eventually
from tests.streams import RtspServer

DOOR_S = 23.5
FPS = 15
LEAD_IN_S = 8
"""Of empty scene, during which all the cameras are taken and connected."""
TAIL_S = 4
ENLARGED, BORDER_PX = 1.8, 240
NOISE_LEVELS = 2


def first_usable(clip, folder, lead_in_s=0, scale=1, left_px=0):
    """By person, the time of the first frame in which the pipeline finds their face usable."""
    every_frame = Options("even", max_frames=64, crops="none")
    seen = Observer(models_dir(), MediaLimits()).observe([clip], Recipe("yunet", None), every_frame)
    views = [view for face in seen.faces if face.usable for view in face.views]
    first, people = {}, door_boxes(folder)
    for view in sorted(views, key=lambda view: view.time_s):
        frame = round((view.time_s - lead_in_s) * DOOR_FPS)
        for person, boxes in people.items():
            if (
                frame in boxes
                and boxes[frame].scaled(scale).moved(left_px, 0).overlap(view.box) > 0.3
            ):
                first.setdefault(person, view.time_s)
    return first


def write_1080p(path, door, busy):
    """As a camera sends it: 4 Mbit/s, a key frame every 2 s, no B-frames, and sensor noise."""
    random = np.random.default_rng(1)
    noise = [random.normal(0, NOISE_LEVELS, (1080, 1920, 3)).astype(np.int8) for _ in range(7)]
    with av.open(str(door)) as source:
        walk = [
            f.to_ndarray(format="bgr24") for n, f in enumerate(source.decode(video=0)) if n % 2 == 0
        ]
    scenes = [walk[0]] * LEAD_IN_S * FPS + (walk if busy else [walk[0]] * len(walk))
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", FPS, {"preset": "superfast", "bf": "0", "g": "30"})
        stream.width, stream.height, stream.bit_rate = 1920, 1080, 4_000_000
        for number, scene in enumerate(scenes + [walk[0]] * TAIL_S * FPS):
            large = cv2.resize(scene, None, fx=ENLARGED, fy=ENLARGED)
            wide = cv2.copyMakeBorder(large, 0, 0, BORDER_PX, BORDER_PX, cv2.BORDER_REPLICATE)
            noisy = cv2.add(wide, noise[number % len(noise)], dtype=cv2.CV_8U)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(noisy, "bgr24")))
        container.mux(stream.encode())
    return path


def watch(server, gallery, clips, usable_s, lead_in_s):
    """Plays each clip to its own camera, prints what came of it, and returns who was named."""
    api = server.api
    with RtspServer(*clips) as rtsp, EventStream(api) as stream:
        new = ({"name": str(n), "url": rtsp.url(n), "gallery": gallery} for n in range(len(clips)))
        ids = [
            api.post("/v1/cameras", json=camera).raise_for_status().json()["id"] for camera in new
        ]
        eventually(lambda: len(rtsp.started) == len(clips), 60)
        started = dict(rtsp.started)
        time.sleep(max(started[0] + lead_in_s - time.time(), 0))
        since, used_s, searched = time.time(), cpu_seconds(server), []
        while time.time() < min(started.values()) + lead_in_s + DOOR_S - 1:
            time.sleep(1)
            searched += [camera["status"]["searched_fps"] for camera in api.items("/v1/cameras")]
        cores, memory_mb = (
            (cpu_seconds(server) - used_s) / (time.time() - since),
            server.memory_mb(),
        )
        time.sleep(max(max(started.values()) + lead_in_s + DOOR_S + 0.5 - time.time(), 0))
        for camera_id in ids:
            api.delete(f"/v1/cameras/{camera_id}")
    named, delays = Counter(), []
    for event in stream.events:
        if subject := event["data"]["subject"]:
            camera, person = int(event["data"]["source"]), subject["external_id"]
            named[camera, person] += 1
            if named[camera, person] == 1 and person in usable_s:
                delays.append(event["arrived"] - started[camera] - usable_s[person])
    if not delays:
        print("  nobody named")
        return set()
    others = Counter(event["type"] for event in stream.events if not event["data"]["subject"])
    corrections = sum(event["data"]["revision"] > 1 for event in stream.events)
    print(
        f"  {len(named)} named, {named.total() - len(named)} of them twice; other events "
        f"{dict(others)}; {corrections} corrections\n"
        f"  delay: median {statistics.median(delays):.2f} s, "
        f"9 in 10 within {np.quantile(delays, 0.9):.2f} s, longest {max(delays):.2f} s\n"
        f"  {statistics.median(searched):.1f} frames searched a second by the median camera; "
        f"{cores:.2f} cores; PSS {memory_mb:.0f} MB",
        flush=True,
    )
    return {person for _, person in named}


def main(counts, float32):
    folder = shared_data("chokepoint")
    door = folder / "door.mp4"
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(scratch, models_dir=models_dir(), float32=float32) as server,
    ):
        path = server.api.new_gallery(name="door")
        enrolled = enrol_door(server.api, path, folder)
        uploaded = set(server.api.named(path, door.read_bytes()))
        print(f"door.mp4: {len(enrolled)} enrolled, {len(uploaded)} named in the upload. Live:")
        live = watch(server, "door", [door], first_usable(door, folder), 0)
        print(
            f"  only in the upload: {sorted(uploaded - live)}; only live: {sorted(live - uploaded)}"
        )
        if not any(counts):
            return
        busy, empty = (write_1080p(Path(scratch, f"{b}.mp4"), door, b) for b in (True, False))
        usable_s = first_usable(busy, folder, LEAD_IN_S, ENLARGED, BORDER_PX)
        for count in counts:
            clips = [empty if number % 4 else busy for number in range(count)]
            print(f"{count} cameras of 1080p at {FPS} fps, {clips.count(busy)} of them busy:")
            watch(server, "door", clips, usable_s, LEAD_IN_S)


if __name__ == "__main__":
    parser = parser_with_precision(__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[4, 8, 12, 16])
    main(**vars(parser.parse_args()))
