"""Finding faces of every size in a frame, with any detector."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from app.arrays import Floats, Pixels
from app.faces.box import Box
from app.media.frame import Frame, Region

ALWAYS_FOUND_PX = 40
"""By default, faces from this size are looked for in pictures of up to 4K, or a little more."""

_COSTLY_AREA = 1920 * 1080
_TILE_PX = 1024
_LEVEL_STEP = 4
_CLOSE_UP_PX = 64
_SAME_FACE_OVERLAP = 0.5
_SURE_SCORE = 0.6
_SECOND_LOOK_PX = 40
_MOST_SECOND_LOOKS = 8
_GLANCE_PX, _GLANCE_FACE_PX = 96, 36
GLANCE_AREA = 2 * _GLANCE_PX**2
"""What one face costs `find_again`, in pixels of a larger search."""


@dataclass(frozen=True)
class Detection:
    box: Box
    score: float
    """From 0 to 1: how sure the detector is that this is a whole face."""
    points: Floats
    """(5, 2): eyes, nose tip and mouth corners, the picture's left first."""

    def mapped(self, scale: float, dx: float, dy: float) -> "Detection":
        """Scaled, then moved."""
        points = self.points * np.float32(scale) + np.array([dx, dy], np.float32)
        return Detection(self.box.scaled(scale).moved(dx, dy), self.score, points)


class Detector(Protocol):
    smallest_px: int
    """The smallest face that it finds reliably."""
    largest_px: int
    cheap_area: int
    """So many pixels take it only a few milliseconds."""
    needs_margin: bool
    """Whether it often misses a face that reaches the picture's edges."""

    def detect(self, pixels: Pixels) -> list[Detection]: ...

    def locate_points(self, pixels: Pixels, face: Detection) -> Floats:
        """Better points than `detect` gives, at a cost that only picked frames are worth."""


def search_scale(detector: Detector, frame: Frame, min_face_px: int | None) -> float:
    """The smallest scale at which the detector still sees the faces that are wanted."""
    area = frame.width * frame.height
    cheap = math.sqrt(detector.cheap_area / area)
    if min_face_px is not None:
        return min(max(detector.smallest_px / min_face_px, cheap / 2), 1.0)
    needed = min(detector.smallest_px / ALWAYS_FOUND_PX, math.sqrt(_COSTLY_AREA / area))
    return min(max(needed, cheap), 1.0)


def find_faces(detector: Detector, frame: Frame, region: Region, scale: float) -> list[Detection]:
    """The faces in a region, in the frame's pixels."""
    found, level = [], scale
    while True:
        tiles = list(_tiles(region, level, detector.smallest_px * _LEVEL_STEP * 2))
        for tile in tiles:
            found += _detect(detector, frame, tile, level)
        if min(region[2:]) * level <= detector.largest_px:
            break
        # With no tile's edge to cut a face, the next level has only the largest ones to find.
        level /= _LEVEL_STEP if len(tiles) > 1 else 2 * _LEVEL_STEP
    found = _distinct(found)
    # A face that is small to the detector may be doubtful only for that reason.
    doubtful = [f for f in found if f.score < _SURE_SCORE and f.box.size * scale < _SECOND_LOOK_PX]
    for face in doubtful[:_MOST_SECOND_LOOKS]:
        around = face.box.square(3).rounded()
        found += _detect(detector, frame, around, _SECOND_LOOK_PX / face.box.size)
    return _distinct([face for face in found if face.score >= _SURE_SCORE])


def find_close_up(detector: Detector, frame: Frame, others: list[Detection]) -> list[Detection]:
    """Adds a face that fills the picture, which needs a margin and a smaller scale to be seen."""
    side = min(frame.width, frame.height)
    if max(frame.width, frame.height) > 2 * side or side < detector.smallest_px:
        return others
    margin = side // 3
    region = -margin, -margin, frame.width + 2 * margin, frame.height + 2 * margin
    found = _detect(detector, frame, region, _CLOSE_UP_PX / side)
    large = [face for face in found if face.box.size > side / 2 and face.score >= _SURE_SCORE]
    return _distinct(others + large)


def find_again(detector: Detector, frame: Frame, places: Sequence[Box]) -> list[Detection]:
    """The faces at or near where they were a moment ago."""
    found = []
    for place in places:
        around = place.square(_GLANCE_PX / _GLANCE_FACE_PX)
        region = around.rounded()
        for face in _detect(detector, frame, region, _GLANCE_PX / region[2]):
            # The edge may cut through a neighbour.
            whole = face.box.intersection(around).area > 0.99 * face.box.area
            found += [face] if whole and face.score >= _SURE_SCORE else []
    return _distinct(found)


def _detect(detector: Detector, frame: Frame, region: Region, scale: float) -> list[Detection]:
    faces = detector.detect(frame.pixels(region, scale))
    return [face.mapped(1 / scale, region[0], region[1]) for face in faces]


def _tiles(region: Region, scale: float, overlap_px: int) -> Iterator[Region]:
    """Tiles bound the detector's memory. A face too large for the overlap is the next level's."""

    def spans(start: int, length: int) -> list[tuple[int, int]]:
        overlap = overlap_px / scale
        count = max(math.ceil((length - overlap) / (_TILE_PX / scale - overlap)), 1)
        step = (length - overlap) / count
        return [(start + round(i * step), round(step + overlap)) for i in range(count)]

    for y, height in spans(region[1], region[3]):
        for x, width in spans(region[0], region[2]):
            yield x, y, width, height


def _distinct(faces: list[Detection]) -> list[Detection]:
    """Of detections that mostly cover one another, the surest."""
    kept: list[Detection] = []
    for face in sorted(faces, key=lambda face: -face.score):
        if not any(_same_face(face.box, other.box) for other in kept):
            kept.append(face)
    return kept


def _same_face(a: Box, b: Box) -> bool:
    return a.intersection(b).area > _SAME_FACE_OVERLAP * min(a.area, b.area)
