"""The built-in detector: OpenCV's Haar cascades for faces and eyes, as in the 2011 paper."""

from pathlib import Path

import cv2
import numpy as np

from app.arrays import Floats, Pixels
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

    def __init__(self) -> None:
        folder = Path(cv2.data.haarcascades)  # type: ignore[attr-defined]
        self._faces = cv2.CascadeClassifier(str(folder / "haarcascade_frontalface_alt2.xml"))
        self._eyes = cv2.CascadeClassifier(str(folder / "haarcascade_eye.xml"))

    def detect(self, pixels: Pixels) -> list[Detection]:
        grey = cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)
        boxes, votes = self._faces.detectMultiScale2(grey, _SCALE_STEP, _MIN_NEIGHBOURS)
        return [
            Detection(
                Box(float(x), float(y), float(side), float(side)),
                1 - 0.8 / float(count) ** 0.6,
                (_USUAL_POINTS * side + (x, y)).astype(np.float32),
            )
            for (x, y, side, _), count in zip(boxes, votes, strict=True)
        ]

    def locate_points(self, pixels: Pixels, face: Detection) -> Floats:
        """Each eye where the cascade finds it, or else where it usually is."""
        box = face.box
        scale = _EYE_SEARCH_PX / box.width
        transform = np.array([[scale, 0, -scale * box.x], [0, scale, -scale * box.y]])
        grey = warp(np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)), transform, _EYE_SEARCH_PX)
        points = _USUAL_POINTS * _EYE_SEARCH_PX
        for eye in points[:2]:
            eye[:] = self._eye_near(grey, eye)
        return np.asarray(points / scale + (box.x, box.y), np.float32)

    def _eye_near(self, grey: Pixels, usual: Floats) -> Floats:
        reach = _EYE_SEARCH_PX // 5
        x, y = usual.astype(int) - reach
        window = grey[y : y + 2 * reach, x : x + 2 * reach]
        hits = self._eyes.detectMultiScale(window, 1.1, 0, maxSize=(34, 34))
        if len(hits) < 2:
            return usual
        centres = np.array([(left + side / 2, top + side / 2) for left, top, side, _ in hits])
        return np.asarray(np.median(centres, axis=0) + (x, y), np.float32)
