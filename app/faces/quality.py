"""How far a face can be judged, from its size, exposure, sharpness and pose."""

from dataclasses import dataclass

import cv2
import numpy as np

from app.arrays import Floats
from app.faces.box import Box
from app.faces.detection import Detection
from app.faces.observed import Quality, Reason
from app.faces.patch import Patch
from app.media.frame import Frame

_SIDE_PX = 24


@dataclass(frozen=True)
class _Range:
    reason: Reason
    unusable: float
    """Recognition has broken down at this value of the measure."""
    full: float
    """Beyond this value, it no longer gains."""

    def position(self, value: float) -> float:
        return (value - self.unusable) / (self.full - self.unusable)


_SIZE_PX = _Range("too_small", 24, 90)
_BRIGHTNESS = _Range("too_dark", 8, 40)
_BURNT_SHARE = _Range("overexposed", 0.7, 0.15)
_SHARPNESS = _Range("blurred", 0.5, 0.75)
_TURN = _Range("turned_away", 0.75, 0.1)
_WEAKEST_FACTOR = 0.3


def inner_face(patch: Patch) -> Floats:
    """(24, 24, 3): the face without hair or background."""
    x, y, width, height = patch.face.box.grown(0.8).rounded()
    inner = patch.pixels[max(y, 0) : y + height + 1, max(x, 0) : x + width + 1]
    return np.asarray(cv2.resize(inner, (_SIDE_PX, _SIDE_PX), interpolation=cv2.INTER_AREA), "f")


def measure(face: Detection, inner: Floats, frame: Frame) -> Quality:
    grey = np.asarray(cv2.cvtColor(inner, cv2.COLOR_BGR2GRAY), np.float32)
    measures = {
        _SIZE_PX: face.box.size,
        _BRIGHTNESS: float(grey.mean()),
        _BURNT_SHARE: float((grey > 250).mean()),
        _SHARPNESS: sharpness(grey),
        _TURN: turn(face.points),
    }
    positions = {scale.reason: scale.position(value) for scale, value in measures.items()}
    reason = next((reason for reason, position in positions.items() if position < 0), None)
    if reason:
        return Quality(0.0, reason)
    # The detector's score falls when a face is partly hidden.
    whole = face.box.intersection(Box(0, 0, frame.width, frame.height)).area
    score = face.score * whole / face.box.area
    for position in positions.values():
        score *= _WEAKEST_FACTOR + (1 - _WEAKEST_FACTOR) * min(position, 1) ** 0.5
    return Quality(round(score, 4))


def sharpness(grey: Floats) -> float:
    """Fine detail over coarse detail, along the worse axis, since movement smears only one."""

    def along(rows: np.ndarray) -> float:
        once = cv2.GaussianBlur(rows, (7, 1), 1)
        twice = cv2.GaussianBlur(once, (13, 1), 2)
        return float(cv2.norm(rows, once) / max(cv2.norm(once, twice), 1))

    return min(along(grey), along(np.ascontiguousarray(grey.T)))


def turn(points: Floats) -> float:
    """How far the nose is from the face's midline, in eye-to-mouth lengths."""
    left_eye, right_eye, nose, left_mouth, right_mouth = points @ (1, 1j)
    eyes, mouth = (left_eye + right_eye) / 2, (left_mouth + right_mouth) / 2
    return float(abs(((nose - eyes) / (mouth - eyes or 1)).imag))
