"""Distances between two sets of features, as compared by Chen and others (2011)."""

from collections.abc import Callable

import numpy as np

from app.arrays import Floats
from app.errors import InvalidInput
from app.matching.scoring import SetMethod
from app.matching.space import Space

LEAST_FOR_MANIFOLD = 3

# Choices, where the paper gives no value.
_MOST_DIRECTIONS = 5
"""Of a subspace or a hull. Unlimited hulls would meet, at distance zero."""
_MOST_BEND = 1.5
"""Geodesic over straight distance, within a near-linear patch."""
_GRAPH_NEIGHBOURS = 2


def set_distance(space: Space, a: Floats, b: Floats, method: SetMethod) -> float:
    match method:
        case "average":
            return float(space.distances(space.mean(a)[None], space.mean(b)[None])[0, 0])
        case "msm":
            return _subspace_distance(a, b)
        case "mmd":
            return _manifold_distance(a, b)
        case "affine_hull":
            return _hull_distance(a, b)
    pairwise = space.distances(a, b)
    return _STATISTICS[method](pairwise, pairwise.min(axis=1), pairwise.min(axis=0))


# Choice: the paper's formulas are lost. Each is made the same in both directions.
_STATISTICS: dict[str, Callable[[Floats, Floats, Floats], float]] = {
    "min_min": lambda pairwise, _a, _b: float(pairwise.min()),
    "max_min": lambda _, from_a, from_b: float(max(from_a.max(), from_b.max())),
    "mean_min": lambda _, from_a, from_b: float(from_a.mean() + from_b.mean()) / 2,
    "mean_mean": lambda pairwise, _a, _b: float(pairwise.mean()),
}


def _directions(rows: np.ndarray, most: int) -> np.ndarray:
    """(directions, dimension), orthonormal: the strongest that the rows span."""
    rows = rows.astype(np.float64)
    # The rows are far fewer than their length, so their Gram matrix is the cheap way in.
    energies, mixes = np.linalg.eigh(rows @ rows.T)
    kept = np.flatnonzero(energies > max(energies[-1] * 1e-10, 1e-12))[-most:]
    return np.asarray((mixes[:, kept] / np.sqrt(energies[kept])).T @ rows)


def _subspace_distance(a: Floats, b: Floats) -> float:
    """The sine of the smallest angle between the two subspaces."""
    cosines = _directions(a, _MOST_DIRECTIONS) @ _directions(b, _MOST_DIRECTIONS).T
    largest = np.linalg.norm(cosines, 2) if cosines.size else 0
    return float(np.sqrt(max(1 - largest**2, 0)))


def _hull_distance(a: Floats, b: Floats) -> float:
    gap = a.mean(axis=0, dtype=np.float64) - b.mean(axis=0, dtype=np.float64)
    spans = [
        _directions(rows - rows.mean(axis=0, dtype=float), _MOST_DIRECTIONS) for rows in (a, b)
    ]
    if len(both := np.vstack(spans)):
        basis = _directions(both, len(both))
        gap -= basis.T @ (basis @ gap)
    return float(np.linalg.norm(gap))


def _manifold_distance(a: Floats, b: Floats) -> float:
    if min(len(a), len(b)) < LEAST_FOR_MANIFOLD:
        detail = f"mmd needs at least {LEAST_FOR_MANIFOLD} faces on each side; there are"
        raise InvalidInput("too_few_samples", f"{detail} {len(a)} and {len(b)}.")
    others = _patches(b)
    return min(_patch_distance(one, other) for one in _patches(a) for other in others)


def _patch_distance(a: Floats, b: Floats) -> float:
    """Choice: half for how the patches vary, and half for the angle between their means."""
    means = a.mean(axis=0, keepdims=True), b.mean(axis=0, keepdims=True)
    return (_subspace_distance(a, b) + _subspace_distance(*means)) / 2


def _patches(rows: Floats) -> list[Floats]:
    gram = rows.astype(np.float64) @ rows.T
    straight = np.sqrt(np.maximum(np.diag(gram)[:, None] + np.diag(gram) - 2 * gram, 0))
    near = straight <= np.sort(straight, axis=1)[:, [_GRAPH_NEIGHBOURS]]
    geodesic = np.where(near | near.T, straight, np.inf)
    for via in range(len(rows)):
        geodesic = np.minimum(geodesic, geodesic[:, [via]] + geodesic[via])
    linear = geodesic <= _MOST_BEND * straight + 1e-9

    patches, left = [], list(range(len(rows)))
    while left:
        patch: list[int] = []
        for row in sorted(left, key=straight[left[0]].__getitem__):
            if linear[row, patch].all():
                patch.append(row)
        left = [row for row in left if row not in patch]
        patches.append(rows[patch])
    return patches
