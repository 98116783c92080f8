"""The inside of a watcher process, which follows several cameras with one set of networks.

Each camera has a thread of its own, so busy ones spread over the cores wherever they are.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path

import cv2

from app.errors import LimenError, Unavailable
from app.faces.observed import ObservedFace
from app.media.frame import Frame
from app.media.info import MediaInfo, MediaLimits
from app.media.stream import Stream, open_stream
from app.pipeline import Observer
from app.service import logs
from app.service.cameras.messages import (
    Ended,
    Look,
    Picture,
    Pulse,
    Report,
    SendPicture,
    Stop,
    Task,
)

PULSE_S = 2
PICTURE_SIDE_PX = 1920


class _Session:
    """It is also the media that the pipeline reads, so it can stop and report between frames."""

    def __init__(self, observer: Observer, tell: Callable[[Report], None]) -> None:
        self._observer = observer
        self._tell = tell
        self._stream: Stream
        self._searched = 0
        self._last_pulse = 0.0, 0, 0
        self.stopped = False
        self.wants_picture = False

    def watch(self, task: Task, timeout_s: float) -> None:
        ended = Ended("camera_stopped", "The camera was stopped.")
        try:
            self._observer.toolkit.describer(task.recipe)  # loaded before frames wait for it
            with open_stream(task.url, self._observer.limits, timeout_s) as self._stream:
                self._last_pulse = time.monotonic(), self._stream.received, 0
                self._tell(Pulse(self.info, 0, 0))
                self._follow(task)
                if cause := self._stream.ended:
                    raise cause
        except LimenError as error:
            ended = Ended(error.code, error.detail)
        except Exception as error:
            logs.log_failure("watching a camera failed", error)
            ended = Ended("internal_error", "Limen failed; see its log.")
        self._tell(ended)

    @property
    def info(self) -> MediaInfo:
        return self._stream.info

    def frames(self) -> Iterator[Frame]:
        for frame in self._stream.frames():
            if self.stopped:
                return
            self._report_on(frame)
            yield frame

    def _follow(self, task: Task) -> None:
        for report in self._observer.follow(self, task.recipe, task.options):
            if not isinstance(report, ObservedFace):
                self._searched += 1
            elif report.usable:
                self._tell(Look(report, self.info, self._stream.started_at))

    def _report_on(self, frame: Frame) -> None:
        if self.wants_picture:
            self.wants_picture = False
            self._tell(Picture(_jpeg(frame)))
        then, received, searched = self._last_pulse
        if (elapsed_s := time.monotonic() - then) >= PULSE_S:
            self._last_pulse = time.monotonic(), self._stream.received, self._searched
            counts = self._stream.received - received, self._searched - searched
            self._tell(Pulse(self.info, *(round(count / elapsed_s, 1) for count in counts)))


def serve(
    pipe: Connection, models_dir: Path, limits: MediaLimits, float32: bool, timeout_s: float
) -> None:
    observer = Observer(models_dir, limits, float32=float32)
    sessions: dict[int, _Session] = {}
    sending = threading.Lock()

    def tell(number: int, report: Report) -> None:
        if isinstance(report, Ended):
            del sessions[number]
        with sending, suppress(OSError):
            pipe.send((number, report))

    while True:
        number, command = pipe.recv()
        session = sessions.get(number)
        match command:
            case Task():
                session = sessions[number] = _Session(observer, partial(tell, number))
                threading.Thread(
                    target=session.watch, args=(command, timeout_s), daemon=True
                ).start()
            case Stop() if session:
                session.stopped = True
            case SendPicture() if session:
                session.wants_picture = True


def one_picture(url: str, limits: MediaLimits, timeout_s: float) -> bytes:
    try:
        with open_stream(url, limits, timeout_s) as stream:
            return _jpeg(next(stream.frames()))
    except LimenError as error:
        raise Unavailable(error.code, error.detail) from None


def _jpeg(frame: Frame) -> bytes:
    scale = min(PICTURE_SIDE_PX / max(frame.width, frame.height), 1)
    pixels = frame.pixels((0, 0, frame.width, frame.height), scale)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
