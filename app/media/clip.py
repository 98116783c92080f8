"""Recordings and streams, decoded one frame at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from app.arrays import Pixels
from app.errors import InvalidInput, UnsupportedMedia
from app.media.frame import Frame, resize
from app.media.info import MediaInfo, MediaLimits

_ROTATIONS = {
    90: cv2.ROTATE_90_COUNTERCLOCKWISE,
    180: cv2.ROTATE_180,
    270: cv2.ROTATE_90_CLOCKWISE,
}
_LUMA_FIRST = ("yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "nv12", "gray")
_CLOCK_ERROR_S = 0.002
_USUAL_FPS = 25
_MOST_FPS = 240
_WIDEST_PIXEL = 4.0
_MISSING_TAIL_S = 0.2
"""A recording that ends this much sooner than its header says was cut off."""


class Clip:
    def __init__(
        self, container: InputContainer, limits: MediaLimits, threads: int = 1, start_s: float = 0
    ) -> None:
        """Frames before `start_s` are left out; times still count from the clip's start."""
        self._container = container
        self._limits = limits
        self._start_s = start_s
        self._stream = _video_stream(container)
        self._step_s = 1 / min(float(self._stream.guessed_rate or _USUAL_FPS), _MOST_FPS)
        self._declared_s = _declared_duration(container, self._stream)
        self._reformatter = VideoReformatter()
        self._complete = True
        self._end_s = 0.0
        self._clock_s = 0.0
        self._last_picture_s = 0.0
        self.on_skip: Callable[[], None] = lambda: None
        """Called for each frame before `start_s`, since reaching it can take a while."""
        self.wanted_every_s = 0.0
        """Once set, a frame that is not the first of its slot may go undecoded."""

        codec = self._stream.codec_context
        limits.check_pixels(codec.width, codec.height)
        limits.check_duration(self._declared_s or 0)
        codec.options = {"max_pixels": str(limits.max_pixels)}
        codec.thread_count = threads
        self._stream.thread_type = "AUTO"

        self._decoded = self._decode()
        first = next(self._decoded, None)
        if first is None:
            raise InvalidInput("damaged_media", "The clip has no frame that can be decoded.")
        self._first = first
        self._turn = _ROTATIONS.get(round(first.rotation) % 360)
        aspect = float(self._stream.sample_aspect_ratio or codec.sample_aspect_ratio or 1)
        aspect = min(max(aspect, 1 / _WIDEST_PIXEL), _WIDEST_PIXEL)
        self._size = max(round(first.width * aspect), 1), first.height
        limits.check_pixels(*self._size)
        sideways = self._turn in (cv2.ROTATE_90_CLOCKWISE, cv2.ROTATE_90_COUNTERCLOCKWISE)
        self._info = MediaInfo("video", *(self._size[::-1] if sideways else self._size))

    @property
    def info(self) -> MediaInfo:
        duration_s = round(self._end_s, 3) if self._end_s else self._declared_s
        return replace(self._info, duration_s=duration_s, complete=self._complete)

    def frames(self) -> Iterator[Frame]:
        time_s, count = 0.0, 0
        picture: av.VideoFrame | None = self._first
        if self._start_s and self._first.pts is not None and self._has_one_clock():
            self._seek(self._first.pts)
        while picture is not None:
            count += 1
            self._limits.check_duration(max(time_s, count / _MOST_FPS))
            if time_s >= self._start_s:
                renders = partial(self._render, picture), partial(self._render_grey, picture)
                yield Frame(round(time_s, 4), self._info.width, self._info.height, *renders)
            else:
                self.on_skip()
            previous, picture = picture, next(self._decoded, None)
            time_s += self._step(previous, picture)
        self._end_s = max(time_s, self._last_picture_s - (self._first.time or 0))
        stated_s = (self._container.duration or 0) / av.time_base
        if 0 < self._clock_s < stated_s - max(_MISSING_TAIL_S, self._step_s):
            self._complete = False

    def _has_one_clock(self) -> bool:
        """Joined MPEG streams set theirs back, so a time in them is found only by reading."""
        return self._container.format.name.startswith(("mov", "matroska"))

    def _seek(self, first_pts: int) -> None:
        assert self._stream.time_base is not None
        # Some containers land after the wanted time, so aim a few key frames early.
        lead_s = 10
        if self._start_s > lead_s:
            offset = int((self._start_s - lead_s) / self._stream.time_base)
            self._container.seek(first_pts + offset, stream=self._stream)
            self._decoded = self._decode()

    def _step(self, picture: av.VideoFrame, following: av.VideoFrame | None) -> float:
        """Raw streams have no clock, and joined recordings set theirs back."""
        if following is None:
            return max(float((picture.duration or 0) * (picture.time_base or 0)), self._step_s)
        if picture.pts is None or following.pts is None or following.pts <= picture.pts:
            return self._step_s
        return float((following.pts - picture.pts) * (self._stream.time_base or 0))

    def _decode(self) -> Iterator[av.VideoFrame]:
        codec = self._stream.codec_context
        for packet, following in pairwise(chain(self._packets(), [None, None])):
            self._complete &= not (packet is not None and packet.is_corrupt)
            # Only decoding the last frame shows whether the recording was cut off in it.
            skip = packet is not None and following is not None and self._unwanted(packet)
            codec.skip_frame = "NONREF" if skip else "DEFAULT"
            try:
                pictures = codec.decode(packet)
            except av.FFmpegError:
                self._complete = False
                continue
            self._complete &= not any(picture.is_corrupt for picture in pictures)
            yield from (picture for picture in pictures if not picture.is_corrupt)

    def _packets(self) -> Iterator["av.Packet[Any]"]:
        try:
            # Sound may outlast the picture, so every stream counts towards the file's end.
            for packet in self._container.demux():
                ends_s = float(((packet.pts or 0) + (packet.duration or 0)) * packet.time_base)
                self._clock_s = max(self._clock_s, ends_s)
                if packet.stream is self._stream and packet.size:
                    self._last_picture_s = max(self._last_picture_s, ends_s)
                    yield packet
        except av.FFmpegError:
            self._complete = False

    def _unwanted(self, packet: "av.Packet[Any]") -> bool:
        """The decoder still does such a frame if others are predicted from it."""
        if not (every_s := self.wanted_every_s) or packet.pts is None:
            return False
        time_s = float(packet.pts * packet.time_base) - (self._first.time or 0)
        return slot_of(time_s, every_s) == slot_of(time_s - self._step_s, every_s)

    def _render_grey(self, picture: av.VideoFrame, scale: float) -> Pixels:
        if picture.format.name not in _LUMA_FIRST:
            picture = self._reformatter.reformat(picture, format="gray", threads=1)
        plane = picture.planes[0]
        luma = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
        width, height = (max(round(side * scale), 1) for side in self._size)
        return self._upright(resize(luma[: plane.height, : plane.width], (width, height)))

    def _upright(self, pixels: np.ndarray) -> Pixels:
        return np.asarray(pixels if self._turn is None else cv2.rotate(pixels, self._turn))

    def _render(self, picture: av.VideoFrame, _scale: float) -> Pixels:
        # Converting at the coded size is FFmpeg's fast path, quicker than shrinking on the way.
        converted = self._reformatter.reformat(picture, format="bgr24", threads=1)
        pixels: np.ndarray = converted.to_ndarray()
        if picture.interlaced_frame:
            pixels = pixels[::2]  # one field: the two show different moments
        if (pixels.shape[1], pixels.shape[0]) != self._size:
            pixels = cv2.resize(pixels, self._size)
        return self._upright(pixels)


def slot_of(time_s: float, every_s: float) -> int:
    return int((time_s + _CLOCK_ERROR_S) / every_s)


def _video_stream(container: InputContainer) -> av.VideoStream:
    for stream in container.streams.video:
        if not stream.disposition & av.stream.Disposition.attached_pic:
            if stream.codec_context is None:
                raise UnsupportedMedia("unsupported_media", "The clip's video codec is unknown.")
            return stream
    held = "only audio" if container.streams.audio else "no video"
    raise UnsupportedMedia("no_video", f"The file holds {held}.")


def _declared_duration(container: InputContainer, stream: av.VideoStream) -> float | None:
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    if container.duration:  # Matroska's is the time at which its clock ends
        return max(container.duration - (container.start_time or 0), 0) / av.time_base or None
    return None
