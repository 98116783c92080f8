"""A take is one labelled still or clip: what an evaluation enrols, or probes with."""

import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from app.arrays import Pixels
from app.errors import InvalidInput, TooLarge, UnsupportedMedia
from app.evaluation.degradation import Conditions
from app.media.files import open_media
from app.media.frame import Frame, Media
from app.media.image import BURST_STEP_S
from app.media.info import MediaInfo, MediaLimits

UNREADABLE = (InvalidInput, TooLarge, UnsupportedMedia, OSError)
_MOST_PICTURES = 48
"""A degraded take is held in memory, so a long clip gives only its start."""


@dataclass(frozen=True)
class Take:
    person: str
    key: str
    """Changes whenever the content does, so that features can be cached under it."""
    files: tuple[Path, ...] = ()
    render: Callable[[], list[Pixels]] | None = None
    """For a take that is made rather than read."""
    fps: float = 1 / BURST_STEP_S
    centred: bool = False
    """The person is the one in the middle; otherwise, the one seen longest and largest."""

    @classmethod
    def of(cls, person: str, files: Sequence[Path], centred: bool = False) -> "Take":
        return cls(person, "|".join(map(_stamp, files)), tuple(files), centred=centred)

    def __str__(self) -> str:
        if not self.files:
            return ""
        return printable(self.files[0] if len(self.files) == 1 else self.files[0].parent)

    @contextmanager
    def open(self) -> Iterator[Media]:
        if self.render:
            yield _Rendered(self.render(), self.fps)
        else:
            with open_media(self.files, MediaLimits()) as media:
                yield media

    def pictures(self, most: int | None = None) -> list[Pixels]:
        with self.open() as media:
            frames = islice(media.frames(), most)
            return [frame.pixels((0, 0, frame.width, frame.height), 1) for frame in frames]

    def degraded(
        self,
        name: str,
        conditions: Callable[[int, np.random.Generator], Sequence[Conditions]],
        face_px: float,
        seed: int = 0,
    ) -> "Take":
        """`conditions(pictures, random)` gives one for each frame; a still may make several."""

        def render() -> list[Pixels]:
            label = f"{self.person}/{'/'.join(path.name for path in self.files)}/{name}"
            random = np.random.default_rng([seed, zlib.crc32(os.fsencode(label))])
            pictures = self.pictures(_MOST_PICTURES)
            frames = [
                each.apply(pictures[number % len(pictures)], face_px, random)
                for number, each in enumerate(conditions(len(pictures), random))
            ]
            return _on_one_canvas(frames)

        key = f"{self.key}|{name}:{seed}"
        return Take(self.person, key, self.files, render, self.fps, self.centred)


def printable(name: Path | str) -> str:
    """A file's name may hold bytes that are no text."""
    return os.fsencode(name).decode(errors="replace")


def cause_of(error: Exception) -> str:
    return f"{error.strerror}." if isinstance(error, OSError) else str(error)


def _stamp(path: Path) -> str:
    if not path.exists():
        return f"{path}:missing"
    return f"{path.resolve()}:{path.stat().st_size}:{path.stat().st_mtime}"


def _on_one_canvas(frames: list[Pixels]) -> list[Pixels]:
    """Centred, at an even size, as a video codec needs."""
    if len(frames) == 1:
        return frames
    height, width = (max(frame.shape[axis] + 1 for frame in frames) // 2 * 2 for axis in (0, 1))
    return [
        Frame.of(frame).pixels(
            ((frame.shape[1] - width) // 2, (frame.shape[0] - height) // 2, width, height), 1
        )
        for frame in frames
    ]


class _Rendered:
    def __init__(self, pictures: list[Pixels], fps: float) -> None:
        self._pictures = pictures
        self._fps = fps
        height, width = pictures[0].shape[:2]
        self.info = MediaInfo("video" if len(pictures) > 1 else "image", width, height)

    def frames(self) -> Iterator[Frame]:
        for number, pixels in enumerate(self._pictures):
            yield Frame.of(pixels, number / self._fps)
