"""Limen beside its peers, through HTTP, on the same cores and inputs in one run.

    LIMEN_TEST_DATA=... LIMEN_MODELS_DIR=... python -m benchmarks.speed [PART...] [--float32]

Limen has keys and the audit log on. For latency a peer is one process with every core; for
throughput it is one process for each core, which is faster for it.
"""

import os
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle
from pathlib import Path

import av
import cv2
import httpx
import numpy as np

from app.evaluation.footage import door_boxes
from app.evaluation.lfw import FACE_PX, Lfw
from app.faces.box import Box
from app.media.files import open_media
from app.media.info import MediaLimits
from benchmarks.measuring import parser_with_precision, seconds
from tests.corpus import jpeg, write_clip
from tests.serving import Server, eventually

DATA = Path(os.environ["LIMEN_TEST_DATA"])
LFW = Lfw(DATA / "lfw")
DOOR = DATA / "chokepoint/door.mp4"
CORES = len(os.sched_getaffinity(0))


class Peer(httpx.Client):
    def send_file(self, route, content, **fields):
        return self.post(route, files={"files": content}, data=fields).raise_for_status().json()

    def is_up(self):
        with suppress(httpx.ConnectError):
            return self.get("/docs")


@contextmanager
def peers(kind, people, count=1):
    with ExitStack() as stack:
        started = []
        for _ in range(count):
            with socket.create_server(("127.0.0.1", 0)) as free:
                port = free.getsockname()[1]
            command = f"-m uvicorn --factory benchmarks.peers:create_app --port {port}".split()
            env = os.environ | {"PEER": kind, "PEER_THREADS": str(CORES // count)}
            process = subprocess.Popen([sys.executable, *command, "--log-level=error"], env=env)
            stack.callback(process.wait)
            stack.callback(process.terminate)
            peer = Peer(base_url=f"http://127.0.0.1:{port}", timeout=900, trust_env=False)
            eventually(peer.is_up, 60)
            for name, content in people.items():
                peer.send_file("/enrol", content, subject=name)
            started.append(peer)
        yield started


def gallery_of(api, people):
    gallery = api.new_gallery()
    for name, content in people.items():
        api.upload(f"{gallery}/enrol", content, subject=name, allow_conflict=True)
    return gallery


def door_frames(numbers):
    with open_media([DOOR], MediaLimits()) as media:
        return {n: frame for n, frame in enumerate(media.frames()) if n in numbers}


def door(server):
    """Everyone is enrolled from one frame, late in their pass."""
    views = {
        person: list(boxes.items())[len(boxes) * 5 // 6]
        for person, boxes in door_boxes(DOOR.parent).items()
    }
    frames = door_frames({number for number, _ in views.values()})
    people = {
        person: jpeg(frames[n].pixels(box.square(1.5).rounded(), 1))
        for person, (n, box) in views.items()
    }
    gallery, clip, ours, theirs = gallery_of(server.api, people), DOOR.read_bytes(), [], []
    limen_s = seconds(lambda: ours.extend(server.api.named(gallery, clip)), 3)
    with peers("recipe", people) as [peer]:
        recipe_s = seconds(lambda: theirs.extend(peer.send_file("/identify", clip)))
    named = {face["name"] for face in theirs} - {None}
    print(f"door.mp4: {limen_s:.2f} s, recipe {recipe_s:.1f} s: {recipe_s / limen_s:.1f}x")
    print(f"  people named: {len(set(ours))}, recipe {len(named)}, both {len(named & set(ours))}")


def scene(size, picture=None, face_px=0, place=0.6):
    """The empty doorway with sensor noise, and an LFW photo in it."""
    empty = door_frames({0})[0].pixels((0, 0, 800, 600), 1)
    canvas = cv2.resize(empty, size, interpolation=cv2.INTER_CUBIC)
    canvas = cv2.add(canvas, np.random.default_rng(0).integers(0, 5, canvas.shape, np.uint8))
    return canvas if picture is None else pasted(canvas, picture, face_px, place)


def pasted(canvas, picture, face_px, place):
    scale = face_px / FACE_PX
    picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    y, x = (int((side - len(picture)) * place) for side in canvas.shape[:2])
    canvas = canvas.copy()
    canvas[y : y + len(picture), x : x + len(picture)] = picture
    return canvas


def lfw_people(count):
    return {take.person: take.files[0].read_bytes() for take in LFW.role("gallery")[:count]}


def quiet(server):
    """A minute of 1080p at 25 fps, in which one person passes for three seconds."""
    people, empty = lfw_people(20), scene((1920, 1080))
    visitor, picture = LFW.role("gallery")[0].person, LFW.role("known")[0].pictures()[0]
    noise = np.random.default_rng(0).integers(0, 4, (5, *empty.shape), np.uint8)
    frames = (
        cv2.add(pasted(empty, picture, 90, n / 75 - 8) if 600 <= n < 675 else empty, noise[n % 5])
        for n in range(1500)
    )
    clip = write_clip(server.folder / "quiet.mp4", frames, crf=23)
    gallery, content = gallery_of(server.api, people), clip.read_bytes()

    def decode():
        with av.open(str(clip)) as container:
            container.streams.video[0].thread_type = "AUTO"
            for _ in container.decode(video=0):
                pass

    def identify():
        assert server.api.named(gallery, content) == [visitor]

    limen_s, decode_s = seconds(identify, 3), seconds(decode, 3)
    print(
        f"Quiet 1080p: {limen_s:.2f} s, decoding {decode_s:.2f} s: {limen_s / decode_s:.2f} of it"
    )


def per_second(senders, pictures):
    work = list(zip(cycle(senders), pictures))
    with ThreadPoolExecutor(2 * CORES) as pool:
        return len(work) / seconds(lambda: list(pool.map(lambda job: job[0](job[1]), work)))


def stills(server):
    """One known person in each picture, and a hundred enrolled."""
    people = lfw_people(100)
    gallery = gallery_of(server.api, people)
    takes = [take for take in LFW.role("known") if take.person in people][::4]
    sets = {
        name: [
            jpeg(pasted(empty, take.pictures()[0], face_px, 0.2 + n % 7 / 10), 90)
            for empty in [scene(size)]
            for n, take in enumerate(takes[:count])
        ]
        for name, size, face_px, count in (
            ("800x600", (800, 600), 80, 40),
            ("1080p", (1920, 1080), 40, 32),
            ("12 MP", (4000, 3000), 300, 8),
        )
    }

    def latency_ms(send, pictures):
        send(pictures[-1])
        return 1000 * statistics.median(seconds(lambda p=p: send(p)) for p in pictures)

    def ours(picture):
        return server.api.faces(gallery, picture)

    def sender(peer):
        return lambda picture: peer.send_file("/identify", picture)

    for name, pictures in sets.items():
        per_second([ours], pictures)
        found = sum(bool(ours(picture)) for picture in pictures)
        limen_ms, limen_rate = latency_ms(ours, pictures), per_second([ours], pictures * 3)
        print(f"{name}: {limen_ms:.0f} ms, {limen_rate:.1f}/s, found {found} of {len(pictures)}")
        for kind, some in (("recipe", pictures), ("dlib", pictures[: 2 * CORES])):
            enrolled = people if kind == "recipe" else lfw_people(3)
            with peers(kind, enrolled) as [peer]:
                peer_ms = latency_ms(sender(peer), some if kind == "recipe" else some[:1])
            with peers(kind, enrolled, CORES) as several:
                for peer in several if kind == "recipe" else ():
                    sender(peer)(some[0])
                rate = per_second([*map(sender, several)], some)
            print(
                f"  {kind}: {peer_ms:.0f} ms, {rate:.2f}/s: "
                f"latency {peer_ms / limen_ms:.1f}x, throughput {limen_rate / rate:.1f}x",
                flush=True,
            )


def enrol(server):
    """1,000 LFW photos, cut to their middle so that bystanders do not get them refused."""
    middles = {take.person: take.pictures()[0][25:225, 55:195] for take in LFW.role("gallery")}
    for size in ((140, 200), (630, 900), (1120, 1600)):
        people = {who: jpeg(cv2.resize(middle, size), 90) for who, middle in middles.items()}
        server.restart()  # so that each size pays for starting the workers
        enrol_folder(server, "{}x{}".format(*size), people)


def enrol_folder(server, name, people):
    folder, results = server.folder / name, []
    for person, content in people.items():
        (folder / person).mkdir(parents=True)
        (folder / person / "1.jpg").write_bytes(content)
    limen_s = seconds(lambda: results.append(server.run("enrol", name, folder).stdout))
    shutil.rmtree(folder)
    with peers("recipe", {}, CORES) as several:
        senders = [lambda one, p=p: p.send_file("/enrol", one[1], subject=one[0]) for p in several]
        recipe_s = len(people) / per_second(senders, people.items())
    print(f"Enrolling {name}: {limen_s:.1f} s, recipe {recipe_s:.1f} s: {recipe_s / limen_s:.2f}x")
    print(f"  {results[0].splitlines()[-1]}", flush=True)


def strangers(_server):
    """face_recognition at its default tolerance, on every fourth probe of the LFW open set."""

    def name_of(take):
        faces = peer.send_file("/identify", take.files[0].read_bytes())
        return next((f["name"] for f in faces if Box(*f["box"]).contains(125, 125)), None)

    known, others = LFW.role("known")[::4], LFW.role("stranger")[::4]
    with peers("dlib", lfw_people(1000)) as [peer]:
        right = sum(name_of(take) == take.person for take in known)
        named = sum(name_of(take) is not None for take in others)
    print(f"face_recognition: {right}/{len(known)} known, {named}/{len(others)} strangers named")


def idle(server):
    server.stop()
    ready_s, cold_mb = seconds(server.start), server.memory_mb()
    gallery_of(server.api, lfw_people(3))
    help_s = seconds(lambda: server.run("--help"), 3)
    print(
        f"Idle: ready in {ready_s:.1f} s, {cold_mb:.0f} MB; {server.memory_mb():.0f} MB once used"
    )
    print(f"  limen --help: {help_s:.2f} s")


PARTS = {part.__name__: part for part in (idle, door, quiet, stills, enrol, strangers)}

if __name__ == "__main__":
    parser = parser_with_precision(__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS))
    arguments = parser.parse_args()
    settings = {"models_dir": os.environ["LIMEN_MODELS_DIR"], "float32": arguments.float32}
    settings["job_niceness"] = None  # the default, which tests change
    for part in arguments.parts or PARTS:
        with tempfile.TemporaryDirectory() as scratch, Server(scratch, **settings) as running:
            PARTS[part](running)
