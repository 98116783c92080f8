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
        self._rendered: Pixels | None = None

    @classmethod
    def of(cls, pixels: Pixels, time_s: float = 0.0) -> "Frame":
        return cls(time_s, pixels.shape[1], pixels.shape[0], lambda _: pixels)

    def pixels(self, region: Region, scale: float) -> Pixels:
        """A region at a scale. What lies outside the picture repeats its edge."""
        source = self._at_least(min(scale, 1.0))
        held = source.shape[1] / self.width
        x, y, width, height = region
        left, top = round(x * held), round(y * held)
        right = max(round((x + width) * held), left + 1)
        bottom = max(round((y + height) * held), top + 1)
        size = max(round(width * scale), 1), max(round(height * scale), 1)
        return resize(_cut(source, left, top, right, bottom), size)

    def grey(self, scale: float) -> Pixels:
        """The whole picture. For video, this needs no colour conversion."""
        if self._render_grey:
            return self._render_grey(scale)
        small = self.pixels((0, 0, self.width, self.height), scale)
        return np.asarray(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY))

    def _at_least(self, scale: float) -> Pixels:
        if self._rendered is None or self._rendered.shape[1] < int(self.width * scale):
            self._rendered = self._render(scale)
        return self._rendered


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


def _cut(source: Pixels, left: int, top: int, right: int, bottom: int) -> Pixels:
    rows, columns = source.shape[:2]
    x0, y0 = min(max(left, 0), columns - 1), min(max(top, 0), rows - 1)
    x1, y1 = max(min(right, columns), x0 + 1), max(min(bottom, rows), y0 + 1)
    inside = source[y0:y1, x0:x1]
    border = max(y0 - top, 0), max(bottom - y1, 0), max(x0 - left, 0), max(right - x1, 0)
    if not any(border):
        return inside
    return np.asarray(cv2.copyMakeBorder(inside, *border, cv2.BORDER_REPLICATE))
