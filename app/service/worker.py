"""The inside of a worker process: the only place where untrusted media is decoded.

A task is a module-level function whose first argument is a `Bench`. A task that returns an
iterator has its items sent back one by one.
"""

import multiprocessing
import multiprocessing.connection
import os
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from app.arrays import Floats
from app.errors import LimenError
from app.faces.observed import Crop, ObservedFace
from app.media.info import MediaInfo, MediaLimits
from app.options import Observation, Options, Progress, Recipe
from app.service import allocator
from app.service.logs import describe

if TYPE_CHECKING:
    from app.pipeline import Observer

Message = Literal["ready", "alive", "item", "done", "refused", "failed"]
HEARTBEAT_S = 0.2
FACES_A_BATCH = 16
IDLE_AFTER_S = 120


class Bench:
    """What a task works with."""

    def __init__(self, observer: "Observer", pipe: Connection) -> None:
        self.observer = observer
        self._pipe = pipe
        self._last_beat = time.monotonic()

    def beat(self, *_progress: object) -> None:
        """Say that the work goes on, so that it is not taken for a hung decoder."""
        if time.monotonic() - self._last_beat > HEARTBEAT_S:
            self._last_beat = time.monotonic()
            self._pipe.send(("alive", None))


def observe(
    bench: Bench, files: Sequence[Path | bytes], recipe: Recipe, options: Options
) -> Observation:
    return bench.observer.observe(files, recipe, options, bench.beat)


def observe_in_batches(
    bench: Bench, files: Sequence[Path | bytes], recipe: Recipe, options: Options
) -> Iterator[Observation]:
    """At least one batch. So a long clip's features are never all held at once."""
    faces: list[ObservedFace] = []
    for report in follow(bench, files, recipe, options):
        bench.beat()
        if isinstance(report, MediaInfo):
            media = report
        elif isinstance(report, ObservedFace):
            faces.append(report)
        if len(faces) == FACES_A_BATCH:
            yield Observation(media, faces)
            faces = []
    yield Observation(media, faces)


def follow(
    bench: Bench,
    files: Sequence[Path | bytes],
    recipe: Recipe,
    options: Options,
    start_s: float = 0,
) -> Iterator[MediaInfo | ObservedFace | Progress]:
    """Each track as it ends, progress, and what is known of the media."""
    from app.media.clip import Clip
    from app.media.files import open_media

    observer = bench.observer
    with open_media(files, observer.limits, observer.cores, start_s) as media:
        if isinstance(media, Clip):
            media.on_skip = bench.beat
        yield (told := media.info)
        with closing(observer.follow(media, recipe, options)) as reports:
            for report in reports:
                if media.info != told:
                    yield (told := media.info)
                yield report
        yield media.info


def describe_crops(bench: Bench, crops: Sequence[Crop], recipe: Recipe) -> list[Floats]:
    features = []
    for start in range(0, len(crops), 16):
        features += bench.observer.describe_crops(crops[start : start + 16], recipe)
        bench.beat()
    return features


def run(pipe: Connection, models_dir: Path, limits: MediaLimits, float32: bool) -> None:
    # A signal to the whole group is for the service, which first lets work in hand finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    threading.Thread(target=_die_with_parent, daemon=True).start()
    from app.pipeline import Observer

    bench = Bench(Observer(models_dir, limits, float32=float32), pipe)
    try:
        pipe.send(("ready", None))
        while True:
            pipe.send(_perform(bench, pipe))
            if not pipe.poll(IDLE_AFTER_S):
                allocator.give_back()
    except (EOFError, ConnectionError):
        return


def _perform(bench: Bench, pipe: Connection) -> tuple[Message, object]:
    task, arguments, bench.observer.cores = pipe.recv()
    try:
        result = task(bench, *arguments)
        if not isinstance(result, Iterator):
            return "done", result
        for item in result:
            pipe.send(("item", item))
    except LimenError as error:
        return "refused", error
    except Exception as error:
        return "failed", describe(error)
    return "done", None


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    multiprocessing.connection.wait([parent.sentinel])
    os._exit(1)
