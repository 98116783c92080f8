"""Frame scores, frame weights and their fusion (Stallkamp, Ekenel and Stiefelhagen, 2007)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.arrays import Floats
from app.matching.measuring import Distances
from app.matching.rates import FrameWeights
from app.matching.scoring import Weighting
from app.mixture import Mixture

NEIGHBOURS = 10


@dataclass(frozen=True)
class Nobody:
    """The rival that keeps a stranger from winning by default. The paper has none."""

    distance: float
    horizon: float
    """Scores fall to 0 here rather than at the tenth neighbour, whatever the gallery's size."""


def confidences(
    distances: Distances, weights: FrameWeights, weighting: Weighting, nobody: Nobody | None
) -> Floats:
    """Each template's share of the fused scores. With `nobody`, the shares sum to less than 1."""
    to_vectors, by_frame = distances.to_vectors, distances.by_frame
    if nobody:
        column = np.full((len(by_frame), 1), nobody.distance, np.float32)
        to_vectors, by_frame = np.hstack([to_vectors, column]), np.hstack([by_frame, column])
    neighbours = np.sort(to_vectors, axis=1)[:, :NEIGHBOURS]
    horizon = nobody.horizon if nobody else neighbours[:, -1:]
    # Min-max normalising and then scaling to sum to 1: the range cancels.
    totals = np.maximum(horizon - neighbours, 0).sum(axis=1, keepdims=True)
    scores = np.maximum(horizon - by_frame, 0) / np.maximum(totals, 1e-9)
    fused = frame_weights(by_frame, weights, weighting) @ scores
    if not nobody:
        fused -= fused.min()
    return np.asarray(fused[: distances.by_frame.shape[1]] / (fused.sum() or 1), np.float32)


def frame_weights(by_frame: Floats, weights: FrameWeights, weighting: Weighting) -> np.ndarray:
    """From each frame's distances to each person. Only their ratios matter; the largest is 1."""
    two = np.sort(by_frame, axis=1)[:, :2].astype(np.float64)
    logs = np.zeros(len(by_frame))
    if weighting in ("dtm", "combined"):
        # Choice: a Gaussian fall-off. The paper's formula survives without its square.
        logs -= np.maximum(two[:, 0] - weights.mu, 0) ** 2 / (2 * weights.sigma**2)
    if weighting in ("dt2nd", "combined"):
        logs += np.log(np.maximum(-np.expm1(-weights.rate * (two[:, -1] - two[:, 0])), 1e-9))
    return np.asarray(np.exp(logs - logs.max()))


def by_density(distances: Distances, features: Floats, mixtures: Sequence[Mixture]) -> Distances:
    """The GMM frame scores, on the scale of the exemplar distances.

    Choice: -log P, which keeps its order where a density exceeds 1. Each frame's values are
    stretched to the best and median of its exemplar distances. That leaves the paper's min-max
    scores as they were, and lets the weights and "nobody" use one unit.
    """
    surprise = -np.column_stack([mixture.log_density(features) for mixture in mixtures])
    (best, middle), (nearest, usual) = (
        np.quantile(values, [0, 0.5], axis=1, keepdims=True)
        for values in (surprise, distances.by_frame)
    )
    stretched = nearest + (surprise - best) * (usual - nearest) / np.maximum(middle - best, 1e-9)
    return replace(distances, to_vectors=stretched, by_frame=stretched)
