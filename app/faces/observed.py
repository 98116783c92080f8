"""What the pipeline reports of a face. Plain data, which crosses between processes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.arrays import Floats
from app.faces.box import Box

LONGEST_GAP_S = 3.0
"""A face that is hidden for longer starts a new track."""

Reason = Literal["too_small", "too_dark", "overexposed", "blurred", "turned_away"]


@dataclass(frozen=True)
class Quality:
    score: float
    """From 0 to 1."""
    reason: Reason | None = None
    """Why the face cannot be judged; None for a usable face."""


@dataclass(frozen=True)
class Crop:
    """A face with a margin: enough to describe it again without the original picture."""

    jpeg: bytes
    points: list[list[float]]
    """Eyes, nose tip and mouth corners as x, y in the crop's pixels."""


@dataclass(frozen=True)
class View:
    """One face in one frame. An enrolled view is a sample."""

    time_s: float
    box: Box
    quality: Quality
    features: Floats
    """(copies, dimension): the face, then its augmented copies. No rows if not described."""
    crop: Crop | None = None


@dataclass(frozen=True)
class ObservedFace:
    """One face in a still, or one track through a clip."""

    number: int
    """Unique within one piece of media."""
    views: list[View]
    """The picked frames, best first. An unusable face has only its best one."""
    path: list[tuple[float, Box]]
    """Each time at which the face was seen, and where."""
    ended: bool = True
    """False for an early look at a track that goes on."""
    rate_share: float = 1.0
    """This report's share of the false-match rate. The shares of one track sum to at most 1."""

    @property
    def best(self) -> View:
        return self.views[0]

    @property
    def usable(self) -> bool:
        return self.best.quality.reason is None

    @property
    def start_s(self) -> float:
        return self.path[0][0]

    @property
    def end_s(self) -> float:
        return self.path[-1][0]

    @property
    def order(self) -> tuple[float, float]:
        """Faces are listed as they appear, the larger first."""
        return self.start_s, -self.best.box.size

    @property
    def qualities(self) -> Floats:
        return np.array([view.quality.score for view in self.views], np.float32)

    @property
    def features(self) -> Floats:
        """(frames, dimension), without augmented copies."""
        return np.concatenate([view.features[:1] for view in self.views])
