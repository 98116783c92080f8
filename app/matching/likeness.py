"""How alike a gallery's own subjects are, which shows how near its strangers will come."""

import threading
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from app.arrays import Floats
from app.matching.cohort import Cohort, normalised
from app.matching.measuring import Measure
from app.matching.rates import Strangers
from app.matching.template import Template

Load = Callable[[Sequence[int]], Mapping[int, Template]]

LEAST_SUBJECTS = 10
"""Fewer say too little; up to this size, the shipped camera figures stand in for them."""


class Likeness:
    """Distances among a sample of templates, extended by a row and a column as it changes."""

    def __init__(self, measure: Measure, averaged_probe: bool) -> None:
        self._measure = measure
        self._averaged_probe = averaged_probe
        self._lock = threading.Lock()
        self._cohort: Cohort | None = None
        self._ids: list[int] = []
        self._members: dict[int, tuple[Floats, Floats]] = {}
        """The vectors of each, its stand-in probe first, and their typical distances."""
        self._distances = np.empty((0, 0), np.float32)
        self._strangers: list[Strangers] = []

    def strangers(self, sample: list[int], cohort: Cohort, load: Load) -> list[Strangers]:
        if len(sample) < LEAST_SUBJECTS:
            return []
        with self._lock:
            if cohort is not self._cohort:
                self._cohort, self._ids, self._members = cohort, [], {}
            if set(sample) != set(self._ids):
                self._update(sample, cohort, load)
                apart = self._distances[~np.eye(len(self._ids), dtype=bool)]
                self._strangers = [Strangers.measured("the gallery's subjects", apart)]
            return self._strangers

    def _update(self, sample: list[int], cohort: Cohort, load: Load) -> None:
        wanted = set(sample)
        places = [place for place, id_ in enumerate(self._ids) if id_ in wanted]
        kept = [self._ids[place] for place in places]
        loaded = load(sorted(wanted.difference(kept)))
        members = {id_: self._members[id_] for id_ in kept}
        for id_, template in loaded.items():
            vectors = self._vectors(template)
            members[id_] = vectors, cohort.typical_distances(vectors)
        everyone = list(members.values())
        old = len(kept)
        distances = np.empty((len(everyone), len(everyone)), np.float32)
        distances[:old, :old] = self._distances[np.ix_(places, places)]
        if loaded:
            distances[old:] = _between(cohort, everyone[old:], everyone)
        if loaded and kept:
            distances[:old, old:] = _between(cohort, everyone[:old], everyone[old:])
        self._ids, self._members, self._distances = list(members), members, distances

    def _vectors(self, template: Template) -> Floats:
        if self._measure == "exemplars":
            return np.vstack([template.best, template.exemplars])
        return np.vstack([template.mean if self._averaged_probe else template.best, template.mean])


def _between(
    cohort: Cohort, probes: list[tuple[Floats, Floats]], subjects: list[tuple[Floats, Floats]]
) -> Floats:
    rows, typical_rows = (np.array([each[part][0] for each in probes]) for part in (0, 1))
    columns, typical = (np.concatenate([each[part][1:] for each in subjects]) for part in (0, 1))
    starts = np.cumsum([0, *(len(vectors) - 1 for vectors, _ in subjects)])[:-1]
    distances = normalised(cohort.space.distances(rows, columns), typical_rows, typical)
    return np.minimum.reduceat(distances, starts, axis=1)
