"""One upright picture, whose pixels are made only when, and as large as, they are needed."""

from collections.abc import Callable, Iterator
from typing import Protocol

import cv2
import numpy as np

from app.arrays import Pixels
from app.media.info import MediaInfo

Region = tuple[int, int, int, int]
"""x, y, width and height in the frame's pixels."""


class Frame:
    def __init__(
        self,
        time_s: float,
        width: int,
        height: int,
        render: Callable[[float], Pixels],
        render_grey: Callable[[float], Pixels] | None = None,
    ) -> None:
        """`render(scale)` gives the whole picture in BGR, at that scale or a larger one."""
        self.time_s = time_s
        self.width = width
        self.height = height
        self._render = render
        self._render_grey = render_grey
        self._wholes: list[Pixels] = []
        """The whole picture, at each size at which it has been needed, smallest first."""

    @classmethod
    def of(cls, pixels: Pixels, time_s: float = 0.0) -> "Frame":
        return cls(time_s, pixels.shape[1], pixels.shape[0], lambda _: pixels)

    def pixels(self, region: Region, scale: float) -> Pixels:
        """A region at a scale. What lies outside the picture repeats its edge."""
        source = self._at_least(min(scale, 1.0))
        held = source.shape[1] / self.width
        x, y, width, height = region
        rows, above, tall, below = _span(y, height, len(source), held, scale)
        columns, before, wide, after = _span(x, width, source.shape[1], held, scale)
        inside = resize(source[rows, columns], (wide, tall))
        if region == (0, 0, self.width, self.height) and wide < self._wholes[0].shape[1]:
            self._wholes.insert(0, inside)
        if not (above or below or before or after):
            return inside
        return np.asarray(
            cv2.copyMakeBorder(inside, above, below, before, after, cv2.BORDER_REPLICATE)
        )

    def grey(self, scale: float) -> Pixels:
        """The whole picture. For video, this needs no colour conversion."""
        if self._render_grey:
            return self._render_grey(scale)
        small = self.pixels((0, 0, self.width, self.height), scale)
        return np.asarray(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY))

    def _at_least(self, scale: float) -> Pixels:
        for whole in self._wholes:
            if whole.shape[1] >= int(self.width * scale):
                return whole
        self._wholes.append(self._render(scale))
        return self._wholes[-1]


class Media(Protocol):
    @property
    def info(self) -> MediaInfo:
        """Final only once the frames have been read."""

    def frames(self) -> Iterator[Frame]: ...


def resize(pixels: Pixels, size: tuple[int, int]) -> Pixels:
    """Halve, then interpolate: close to an area filter, and several times as fast."""
    while pixels.shape[1] >= 2 * size[0] and pixels.shape[0] >= 2 * size[1]:
        even = pixels[: pixels.shape[0] // 2 * 2, : pixels.shape[1] // 2 * 2]
        pixels = np.asarray(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    if (pixels.shape[1], pixels.shape[0]) == size:
        return pixels
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_LINEAR))


def _span(
    start: int, length: int, available: int, held: float, scale: float
) -> tuple[slice, int, int, int]:
    """Along one axis: what to take of the source, and the lengths before it, of it and after it."""
    first = round(start * held)
    end = max(round((start + length) * held), first + 1)
    low = min(max(first, 0), available - 1)
    high = max(min(end, available), low + 1)
    size = max(round(length * scale), 1)
    before = min(round(max(low - first, 0) * size / (end - first)), size - 1)
    after = min(round(max(end - high, 0) * size / (end - first)), size - 1 - before)
    return slice(low, high), before, size - before - after, after
