"""A take is one labelled still or clip: what an evaluation enrols, or probes with."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.arrays import Pixels
from app.evaluation.degradation import Conditions
from app.media.files import open_media
from app.media.frame import Frame, Media
from app.media.image import BURST_STEP_S
from app.media.info import MediaInfo, MediaLimits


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
        stamps = [
            f"{path.resolve()}:{path.stat().st_size}:{path.stat().st_mtime}" for path in files
        ]
        return cls(person, "|".join(stamps), tuple(files), centred=centred)

    @contextmanager
    def open(self) -> Iterator[Media]:
        if self.render:
            yield _Rendered(self.render(), self.fps)
        else:
            with open_media(self.files, MediaLimits()) as media:
                yield media

    def pictures(self) -> list[Pixels]:
        with self.open() as media:
            return [frame.pixels((0, 0, frame.width, frame.height), 1) for frame in media.frames()]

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
            random = np.random.default_rng([seed, zlib.crc32(label.encode())])
            pictures = self.pictures()
            frames = [
                each.apply(pictures[number % len(pictures)], face_px, random)
                for number, each in enumerate(conditions(len(pictures), random))
            ]
            return _on_one_canvas(frames)

        key = f"{self.key}|{name}:{seed}"
        return Take(self.person, key, self.files, render, self.fps, self.centred)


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
