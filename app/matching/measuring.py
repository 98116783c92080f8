"""Exact distances from a probe to a set of templates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.arrays import Floats
from app.faces.observed import ObservedFace
from app.matching.cohort import Cohort, normalised
from app.matching.scoring import Method
from app.matching.template import Template

Measure = Literal["means", "exemplars"]
MEASURES: tuple[Measure, ...] = ("means", "exemplars")


def measure_of(method: Method) -> Measure:
    """A density is no distance, so `gmm` rejects strangers by the same measure as `knn`."""
    return "means" if method == "average" else "exemplars"


@dataclass(frozen=True)
class Distances:
    """Normalised, but for `raw`. Averaging makes one frame of the probe."""

    to_vectors: Floats
    """(frames, vectors)"""
    by_frame: Floats
    """(frames, templates): to each template's nearest vector."""
    raw: Floats
    """(templates,)"""

    @property
    def overall(self) -> Floats:
        """(templates,). Unweighted: weights favour near frames, which would favour strangers."""
        return np.asarray(self.by_frame.mean(axis=0))


class Lineup:
    """Templates, stacked so that a probe is measured against all of them at once."""

    def __init__(self, cohort: Cohort, templates: Sequence[Template], measure: Measure) -> None:
        self._cohort = cohort
        self._measure = measure
        parts = [each.mean if measure == "means" else each.exemplars for each in templates]
        self._starts = np.cumsum([0, *map(len, parts)])[:-1]
        self._vectors = np.concatenate(parts)
        self._typical = cohort.typical_distances(self._vectors)

    def distances(self, features: Floats, qualities: Floats | None = None) -> Distances:
        space = self._cohort.space
        frames = space.mean(features, qualities)[None] if self._measure == "means" else features
        raw = space.distances(frames, self._vectors)
        to_vectors = normalised(raw, self._cohort.typical_distances(frames), self._typical)
        return Distances(to_vectors, self._nearest(to_vectors), self._nearest(raw).mean(axis=0))

    def overall(self, probes: Sequence[ObservedFace]) -> Floats:
        """(probes, templates)"""
        return np.array([self.distances(face.features, face.qualities).overall for face in probes])

    def _nearest(self, to_vectors: Floats) -> Floats:
        return np.minimum.reduceat(to_vectors, self._starts, axis=1)
