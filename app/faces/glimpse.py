"""One face in one frame, before it is known whether the frame will be picked."""

from dataclasses import dataclass, field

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
    """A tiny picture at unit length, alike only for nearly the same view of the same face."""
    points: Floats | None = None
    """Exact points in the patch, once they have been located."""
    features: dict[object, Floats] = field(default_factory=dict)
    """By descriptor, so that no face is described twice."""

    @classmethod
    def take(cls, frame: Frame, face: Detection) -> "Glimpse":
        patch = Patch.cut(frame, face)
        inner = inner_face(patch)
        coarse = inner.reshape(8, len(inner) // 8, 8, -1, 3).sum(axis=(1, 3)).ravel()
        coarse -= coarse.mean()
        signature = coarse / max(np.linalg.norm(coarse), 1e-6)
        return cls(frame.time_s, face.box, patch, measure(face, inner, frame), signature)

    @property
    def merit(self) -> tuple[float, float]:
        """Orders glimpses; size decides among unusable ones."""
        return self.quality.score, self.box.size
