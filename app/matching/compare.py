"""The distance between two faces or sets of faces, with no gallery and no decision."""

import numpy as np

from app.arrays import Floats
from app.matching.cohort import Cohort
from app.matching.scoring import SetMethod
from app.matching.sets import MODELLED, model_distances, set_distance
from app.matching.space import Space

_COHORT_SET = 3
"""The subspace methods need sets on both sides, so entries are taken this many at a time."""
_COHORT_SETS = 10


def compare(
    space: Space, a: Floats, b: Floats, method: SetMethod = "average"
) -> tuple[float, float]:
    """The cohort-normalised distance, and the raw one."""
    raw = set_distance(space, a, b, method)
    return raw / ((_typical(space, a, method) + _typical(space, b, method)) / 2), raw


def _typical(space: Space, rows: Floats, method: SetMethod) -> float:
    if method == "average":
        return float(Cohort(space).typical_distances(space.mean(rows)[None])[0])
    if method not in MODELLED:
        return float(Cohort(space).typical_distances(rows).mean())
    if not len(space.cohort):
        return 1.0
    entries = space.onto(space.cohort[: _COHORT_SET * _COHORT_SETS])
    sets = np.split(entries, _COHORT_SETS)
    return max(float(np.mean(model_distances(rows, sets, method))), 1e-6)
