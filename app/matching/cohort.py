"""Cohort normalisation: a distance counts against how near each face is to other people."""

import numpy as np

from app.arrays import Floats
from app.matching.space import Space


class Cohort:
    def __init__(self, space: Space, site_faces: Floats | None = None) -> None:
        self.space = space
        parts = [part for part in (space.cohort, site_faces) if part is not None and len(part)]
        self._entries = np.concatenate(parts) if len(parts) > 1 else next(iter(parts), None)

    def typical_distances(self, features: Floats) -> Floats:
        """For each row, its mean distance to its nearest entries.

        The 2011 paper averages over the whole cohort. With a fixed number of nearest entries, an
        added face can only make a distance larger, so it can never get a stranger named.
        """
        if self._entries is None:
            return np.ones(len(features), np.float32)
        distances = self.space.distances(features, self._entries)
        nearest = min(self.space.cohort_nearest, len(self._entries))
        typical = np.partition(distances, nearest - 1, axis=1)[:, :nearest].mean(axis=1)
        # With no built-in entries, the unnormalised distance is the loosest that is allowed.
        return np.asarray(typical.clip(1e-6, None if len(self.space.cohort) else 1), np.float32)


def normalised(raw: Floats, typical_rows: Floats, typical_columns: Floats) -> Floats:
    return np.asarray(raw / ((typical_rows[:, None] + typical_columns) / 2), np.float32)
