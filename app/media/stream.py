"""A live network stream, which drops frames rather than fall behind.

A thread takes packets off the network as they come, so the wait of each is known. A frame that
has waited is decoded and not passed on; after a long wait, decoding resumes at a key frame.
"""

import math
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, cast

import av
from av.container import InputContainer

from app.errors import InvalidInput, Unavailable
from app.media.clip import Clip
from app.media.frame import Frame
from app.media.info import MediaInfo, MediaLimits

STALE_S = 0.4
HOPELESS_S = 1.5
_LONGEST_BLIND_S = 1.0
_KEY_FRAME_TIMEOUTS = 3
"""A key frame may take this many times as long to come as a packet."""
_MOST_PACKETS = 1000

# Neither a playlist nor a redirect can make FFmpeg open a file, or speak another protocol.
_OPTIONS = {
    "protocol_whitelist": "tcp,tls,http,https",
    "format_whitelist": "rtsp,mpjpeg,mjpeg,mpegts,flv",
    "http_proxy": "",
    "tls_verify": "0",  # cameras sign their own certificates
    "analyzeduration": "500000",
    "fpsprobesize": "0",
}
_RTSP_OPTIONS = {"rtsp_transport": "tcp", "allowed_media_types": "video"}
_MJPEG_OPTIONS = {"use_wallclock_as_timestamps": "1"}  # the format has no clock


class _Intake:
    """Stands in for the container, and hands on the packets that are worth decoding."""

    duration = None

    def __init__(self, container: InputContainer, timeout_s: float) -> None:
        self.streams = container.streams
        self.received = 0
        self.arrived_at = self.decoded_at = time.monotonic()
        self.ended: Unavailable | None = None
        self._container = container
        self._timeout_s = timeout_s
        self._closing = threading.Event()
        self._packets: queue.Queue[tuple[float, av.Packet[Any] | None]] = queue.Queue()
        self._thread = threading.Thread(target=self._receive, daemon=True)
        self._thread.start()

    def demux(self) -> Iterator["av.Packet[Any]"]:
        skipping = False
        while True:
            try:
                self.arrived_at, packet = self._packets.get(timeout=self._timeout_s)
            except queue.Empty:
                self.ended = _timed_out()
                return
            if packet is None:
                return
            if time.monotonic() - self.decoded_at > _KEY_FRAME_TIMEOUTS * self._timeout_s:
                self.ended = Unavailable("camera_undecodable", "No picture can be decoded.")
                return
            hopeless = time.monotonic() - self.arrived_at > HOPELESS_S
            skipping = hopeless or (skipping and not packet.is_keyframe)
            if not skipping:
                yield packet

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _receive(self) -> None:
        try:
            for packet in self._container.demux():
                if self._closing.is_set():
                    return
                if packet.size and packet.stream.type == "video":
                    self.received += 1
                    if self._packets.qsize() < _MOST_PACKETS:
                        self._packets.put((time.monotonic(), packet))
            self.ended = Unavailable("camera_ended", "The camera ended the stream.")
        except (av.FFmpegError, OSError) as error:
            self.ended = _explained(error)
        finally:
            self._packets.put((0, None))


class Stream:
    def __init__(self, intake: _Intake, limits: MediaLimits) -> None:
        self._intake = intake
        try:
            self._clip = Clip(cast(InputContainer, intake), replace(limits, max_clip_s=math.inf))
        except InvalidInput as error:
            raise intake.ended or error from None
        self.started_at = time.time()
        """When `time_s` was 0. It is kept up to date, since a camera's clock drifts."""

    @property
    def info(self) -> MediaInfo:
        return replace(self._clip.info, duration_s=None, complete=True)

    @property
    def received(self) -> int:
        """How many frames have arrived, decoded or not."""
        return self._intake.received

    def frames(self) -> Iterator[Frame]:
        passed_at = -math.inf
        for frame in self._clip.frames():
            self._intake.decoded_at = moment = time.monotonic()
            waited_s = moment - self._intake.arrived_at
            if waited_s < STALE_S or moment - passed_at > _LONGEST_BLIND_S:
                self.started_at = time.time() - waited_s - frame.time_s
                yield frame
                passed_at = time.monotonic()

    @property
    def ended(self) -> Unavailable | None:
        """Why the frames have run out."""
        return self._intake.ended


@contextmanager
def open_stream(url: str, limits: MediaLimits, timeout_s: float) -> Iterator[Stream]:
    options = _OPTIONS | (_RTSP_OPTIONS if url.startswith("rtsp") else _MJPEG_OPTIONS)
    try:
        container = av.open(
            url, "r", container_options=options, timeout=timeout_s, metadata_errors="ignore"
        )
    except (av.FFmpegError, OSError) as error:
        raise _explained(error) from None
    with container:
        intake = _Intake(container, timeout_s)
        try:
            yield Stream(intake, limits)
        finally:
            intake.close()


def _timed_out() -> Unavailable:
    return Unavailable("camera_timeout", "The camera sent no picture in time.")


def _explained(error: Exception) -> Unavailable:
    """FFmpeg's own message quotes the URL, password and all."""
    match error:
        case av.HTTPUnauthorizedError() | av.HTTPForbiddenError():
            return Unavailable("camera_login_refused", "The camera refused the user or password.")
        case av.HTTPNotFoundError():
            return Unavailable("camera_path_unknown", "The camera has no stream at this path.")
        case av.ExitError() | TimeoutError():
            return _timed_out()
        case av.InvalidDataError() | av.error.ArgumentError() | EOFError():
            return Unavailable(
                "camera_not_a_stream", "What the camera sent is not an RTSP or MJPEG stream."
            )
    cause = getattr(error, "strerror", None) or "unknown cause"
    return Unavailable("camera_unreachable", f"The camera cannot be reached: {cause}.")
