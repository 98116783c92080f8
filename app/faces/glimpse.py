"""One face in one frame, before it is known whether the frame will be picked."""

from dataclasses import dataclass, field

import cv2
import numpy as np

from app.arrays import Floats
from app.faces.box import Box
from app.faces.detection import Detection
from app.faces.observed import Quality
from app.faces.patch import Patch
from app.faces.quality import inner_face, measure
from app.media.frame import Frame


@dataclass(eq=False)
class Glimpse:
    time_s: float
    box: Box
    patch: Patch
    quality: Quality
    signature: Floats
    """A tiny picture, which shows whether the face has changed since the frame before."""
    at_edge: bool
    points: Floats | None = None
    """Exact points in the patch, once they have been located."""
    features: dict[object, Floats] = field(default_factory=dict)
    """By descriptor, so that no face is described twice."""

    @classmethod
    def take(cls, frame: Frame, face: Detection) -> "Glimpse":
        patch = Patch.cut(frame, face)
        inner = inner_face(patch)
        signature = np.asarray(cv2.resize(inner, None, fx=0.5, fy=0.5), np.float32)
        around = face.box.grown(1.3)
        at_edge = (
            around.intersection(Box(0, 0, frame.width, frame.height)).area < 0.99 * around.area
        )
        return cls(frame.time_s, face.box, patch, measure(face, inner, frame), signature, at_edge)

    @property
    def merit(self) -> tuple[float, float]:
        """Orders glimpses; size decides among unusable ones."""
        return self.quality.score, self.box.size
