"""The pipeline on one core: MRH beside its textbook form, the door, and memory by clip length.

LIMEN_TEST_DATA=... LIMEN_MODELS_DIR=... python -m benchmarks.pipeline
"""

import os
import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from app.catalog import FITTED
from app.descriptors.mrh import MultiRegionHistograms
from app.mixture import Mixture
from benchmarks.measuring import peak_mb
from tests.corpus import orl_faces
from tests.pictures import photo
from tests.serving import Server
from tests.textbook import TextbookMrh

DOOR = Path(os.environ["LIMEN_TEST_DATA"]) / "chokepoint/door.mp4"
DOOR_S = 706 / 30


def descriptor():
    threadpool_limits(1)
    dictionary = Mixture.load(FITTED / "dictionary.npz")
    faces = [cv2.resize(images[0][24:], (64, 64)) for images in orl_faces().values()]
    results, medians = [], []
    for form in (MultiRegionHistograms(dictionary), TextbookMrh(dictionary)):
        times = []
        for face in faces * 3:
            started = time.perf_counter()
            results.append(form.describe(face).ravel())
            times.append(time.perf_counter() - started)
        medians.append(np.median(times) * 1000)
    fast, textbook = np.split(np.array(results), 2)
    print(f"MRH: {medians[0]:.2f} ms, textbook {medians[1]:.1f} ms: {medians[1] / medians[0]:.1f}x")
    print(f"  largest L1 difference {np.abs(fast - textbook / 9).sum(axis=1).max():.1e}")


def repeated(times, path):
    with av.open(str(path), "w") as longer:
        stream = None
        for turn in range(times):
            with av.open(str(DOOR)) as clip:
                source = clip.streams.video[0]
                stream = stream or longer.add_stream_from_template(source)
                for packet in filter(lambda each: each.size, clip.demux(source)):
                    packet.pts += turn * source.duration
                    packet.dts += turn * source.duration
                    packet.stream = stream
                    longer.mux(packet)
    return path.read_bytes()


def door(times):
    """The peak memory of the service and its worker."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, models_dir=os.environ["LIMEN_MODELS_DIR"]) as server,
    ):
        server.api.enrol(gallery := server.api.new_gallery(descriptor="mrh"), "a", photo("ada", 0))
        clip = repeated(times, server.folder / "clip.mp4")
        started = time.perf_counter()
        tracks = len(server.api.faces(gallery, clip))
        pace = DOOR_S * times / (time.perf_counter() - started)
        peak = sum(peak_mb(process) for process in (server.process, *server.workers()))
        print(f"Door x{times}, mrh: {pace:.1f}x real time, {tracks} tracks, peak {peak:.0f} MB")
        return peak


if __name__ == "__main__":
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    descriptor()
    once = door(1)
    print(f"  ten times the length takes {door(10) / once:.2f} times the memory")
