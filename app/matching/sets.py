"""Distances between two sets of features, as compared by Chen and others (2011)."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from app.arrays import Floats
from app.errors import InvalidInput, TooLarge
from app.matching.scoring import SetMethod
from app.matching.space import Space

LEAST_FOR_MANIFOLD = 3
MOST_FACES = 500
"""In a set, for every method but averaging: their work grows with its square or cube."""

# Choices, where the paper gives no value.
_MOST_DIRECTIONS = 5
"""Of a subspace or a hull. Unlimited hulls would meet, at distance zero."""
_MOST_BEND = 1.5
"""Geodesic over straight distance, within a near-linear patch."""
_GRAPH_NEIGHBOURS = 2


class _Flat(NamedTuple):
    mean: np.ndarray
    directions: np.ndarray


def set_distance(space: Space, a: Floats, b: Floats, method: SetMethod) -> float:
    if method == "average":
        return float(space.distances(space.mean(a)[None], space.mean(b)[None])[0, 0])
    if method in MODELLED:
        return model_distances(a, [b], method)[0]
    _check_sizes([a, b], method)
    pairwise = space.distances(a, b)
    return _STATISTICS[method](pairwise, pairwise.min(axis=1), pairwise.min(axis=0))


def model_distances(rows: Floats, others: Sequence[Floats], method: SetMethod) -> list[float]:
    """From one set to several, by a method that first makes a model of each."""
    _check_sizes([rows, *others], method)
    model, between = MODELLED[method]
    own = model(rows)
    return [between(own, model(other)) for other in others]


def _check_sizes(sets: Sequence[Floats], method: SetMethod) -> None:
    fewest, most = min(map(len, sets)), max(map(len, sets))
    if most > MOST_FACES:
        detail = f"{method} takes at most {MOST_FACES} faces on each side; one side has {most}."
        raise TooLarge("too_many_faces", f"{detail} Send fewer, or use average.")
    if method == "mmd" and fewest < LEAST_FOR_MANIFOLD:
        detail = f"mmd needs at least {LEAST_FOR_MANIFOLD} faces on each side; one side has"
        raise InvalidInput("too_few_samples", f"{detail} {fewest}.")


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


def _subspace(rows: np.ndarray) -> np.ndarray:
    return _directions(rows, _MOST_DIRECTIONS)


def _subspace_distance(a: np.ndarray, b: np.ndarray) -> float:
    """The sine of the smallest angle between the two subspaces."""
    cosines = a @ b.T
    largest = np.linalg.svd(cosines, compute_uv=False)[0] if cosines.size else 0
    return float(np.sqrt(max(1 - largest**2, 0)))


def _hull(rows: Floats) -> _Flat:
    mean = rows.mean(axis=0, dtype=np.float64)
    return _Flat(mean, _subspace(rows - mean))


def _hull_distance(a: _Flat, b: _Flat) -> float:
    gap = a.mean - b.mean
    if len(both := np.vstack([a.directions, b.directions])):
        basis = _directions(both, len(both))
        gap -= basis.T @ (basis @ gap)
    return float(np.linalg.norm(gap))


def _manifold(rows: Floats) -> list[_Flat]:
    return [_Flat(_subspace(each.mean(axis=0)[None]), _subspace(each)) for each in _patches(rows)]


def _manifold_distance(a: list[_Flat], b: list[_Flat]) -> float:
    """Choice: half for how two patches vary, and half for the angle between their means."""
    return min(
        _subspace_distance(one.directions, other.directions) / 2
        + _subspace_distance(one.mean, other.mean) / 2
        for one in a
        for other in b
    )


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


MODELLED: dict[str, tuple[Callable[[Floats], Any], Callable[[Any, Any], float]]] = {
    "msm": (_subspace, _subspace_distance),
    "mmd": (_manifold, _manifold_distance),
    "affine_hull": (_hull, _hull_distance),
}
"""For each method, how a set is modelled and how two models are compared."""
