"""Carrying a face by its colour between detections, as the 2011 paper's front end does."""

import cv2
import numpy as np

from app.arrays import Pixels
from app.faces.box import Box
from app.faces.glimpse import Glimpse
from app.media.frame import Frame

_SEARCH = 2.5
"""The side of the searched square, in face sizes."""
_FACE_PX = 24
_BINS, _RANGES = [16, 8], [0, 180, 0, 256]
_STOP = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 10, 1.0)


def carry(seen: Glimpse, box: Box, frame: Frame) -> Box | None:
    """Where near `box` the colours of the face `seen` now are. None if they are not distinct."""
    x, y, width, height = seen.patch.face.box.grown(0.7).rounded()
    skin = _hue_and_saturation(seen.patch.pixels[y : y + height, x : x + width])
    histogram = cv2.calcHist([skin], [0, 1], None, _BINS, _RANGES)
    region, scale = box.grown(_SEARCH).rounded(), _FACE_PX / box.size
    around = _hue_and_saturation(frame.pixels(region, scale))
    likelihood = cv2.calcBackProject([around], [0, 1], histogram, _RANGES, 255 / histogram.max())
    start = box.moved(-region[0], -region[1]).scaled(scale).rounded()
    ((centre_x, centre_y), sides, _), _ = cv2.CamShift(likelihood, start, _STOP)
    # In grey footage everything has the face's colour, and the window fills the search.
    if not 0.5 < np.sqrt(np.prod(sides)) / _FACE_PX < 2:
        return None
    centre = region[0] + centre_x / scale, region[1] + centre_y / scale
    return Box.around(*centre, box.width, box.height)


def _hue_and_saturation(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2HSV))
