"""The built-in detector: OpenCV's Haar cascades for faces and eyes, as in the 2011 paper."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np

from app.arrays import Floats, Pixels
from app.concurrency import Lender
from app.faces.alignment import warp
from app.faces.box import Box
from app.faces.detection import Detection

# The usual place of the five points in a cascade's box, as fractions of it.
_USUAL_POINTS = np.array(
    [(0.31, 0.39), (0.68, 0.39), (0.5, 0.59), (0.34, 0.79), (0.66, 0.79)], np.float32
)
_SCALE_STEP = 1.15
_MIN_NEIGHBOURS = 3
_EYE_SEARCH_PX = 112
"""The face's width while its eyes are looked for."""


class Haar:
    smallest_px = 24
    largest_px = 512
    cheap_area = 160 * 120
    needs_margin = True

    def __init__(self) -> None:
        self._careful, self._eager, self._eyes = (
            Lender(partial(_cascade, name))
            for name in ("frontalface_alt2", "frontalface_default", "eye")
        )

    def detect(self, pixels: Pixels) -> list[Detection]:
        grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), np.uint8)
        # The eager cascade finds most faces that the careful one misses, and some that are none.
        return _faces(self._careful, grey) or [
            face
            for face in _faces(self._eager, grey)
            if any(eye is not None for eye in self._find_eyes(grey, face.box))
        ]

    def locate_points(self, pixels: Pixels, face: Detection) -> Floats:
        """Each eye between where the cascade finds it, if it does, and where it usually is."""
        grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), np.uint8)
        points = face.points.copy()
        for number, eye in enumerate(self._find_eyes(grey, face.box)):
            if eye is not None:
                points[number] = (points[number] + eye) / 2  # the two err about equally
        return points

    def _find_eyes(self, grey: Pixels, box: Box) -> list[Floats | None]:
        scale = _EYE_SEARCH_PX / box.width
        transform = np.array([[scale, 0, -scale * box.x], [0, scale, -scale * box.y]])
        face = warp(grey, transform, _EYE_SEARCH_PX)
        reach = _EYE_SEARCH_PX // 5
        eyes: list[Floats | None] = []
        for x, y in (_USUAL_POINTS[:2] * _EYE_SEARCH_PX).astype(int) - reach:
            window = face[y : y + 2 * reach, x : x + 2 * reach]
            with self._eyes.borrow() as cascade:
                hits = cascade.detectMultiScale(window, 1.1, 0, maxSize=(34, 34))
            centres = [(x + left + side / 2, y + top + side / 2) for left, top, side, _ in hits]
            found = len(centres) >= 2
            eyes.append(np.median(centres, axis=0) / scale + (box.x, box.y) if found else None)
        return eyes


def _cascade(name: str) -> cv2.CascadeClassifier:
    folder = Path(cv2.data.haarcascades)  # type: ignore[attr-defined]
    return cv2.CascadeClassifier(str(folder / f"haarcascade_{name}.xml"))


def _faces(cascades: Lender[cv2.CascadeClassifier], grey: Pixels) -> list[Detection]:
    with cascades.borrow() as cascade:
        boxes, votes = cascade.detectMultiScale2(grey, _SCALE_STEP, _MIN_NEIGHBOURS)
    return [
        Detection(
            Box(float(x), float(y), float(side), float(side)),
            1 - 0.8 / float(count) ** 0.6,
            (_USUAL_POINTS * side + (x, y)).astype(np.float32),
        )
        for (x, y, side, _), count in zip(boxes, votes, strict=True)
    ]
