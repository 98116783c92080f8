"""How faces are to be scored, and the verdict that comes back."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from app.faces.observed import Reason

Method = Literal["average", "knn", "gmm"]
Weighting = Literal["uniform", "dtm", "dt2nd", "combined"]
Decision = Literal["match", "possible", "unknown", "unusable"]
SetMethod = Literal[
    "average", "msm", "mmd", "affine_hull", "min_min", "max_min", "mean_min", "mean_mean"
]


@dataclass(frozen=True)
class Scoring:
    method: Method = "average"
    weighting: Weighting = "combined"
    top_k: int = 3


@dataclass(frozen=True)
class Thresholds:
    distance: float
    """A match is at most this far."""
    confidence: float
    """A match has at least this confidence."""
    possible_distance: float
    """A face at most this far that is no match goes to review."""


@dataclass(frozen=True)
class Candidate:
    template_id: int
    distance: float
    confidence: float


@dataclass(frozen=True)
class Verdict:
    decision: Decision
    thresholds: Thresholds
    reason: "Reason | None" = None
    template_id: int | None = None
    """Only for a match."""
    distance: float | None = None
    """Of the best candidate, as are the next two. None if there is none."""
    raw_distance: float | None = None
    confidence: float | None = None
    candidates: list[Candidate] = field(default_factory=list)
