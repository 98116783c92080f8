"""Builds the built-in cohorts. Each entry is an average, so the package holds nobody's template."""

import faiss
import numpy as np

from app.arrays import Floats
from app.descriptors.baselines import FIRST_EIGENFACE, LAST_EIGENFACE
from app.errors import InvalidInput
from app.mixture import k_means

PEOPLE_PER_ENTRY = 10


def look_alike_cohort(people: Floats, entries: int) -> Floats:
    """From one row for each person: groups of similar faces, which show where strangers crowd.

    Nobody is in two groups, or the averages could be solved for the people.
    """
    _require(people, entries * PEOPLE_PER_ENTRY)
    rooted = np.sqrt(people) if people.min() >= 0 else people
    distances = faiss.pairwise_distances(k_means(rooted, entries), rooted)
    averages = []
    for row in distances:
        group = np.argsort(row)[:PEOPLE_PER_ENTRY]
        averages.append(people[group].mean(axis=0))
        distances[:, group] = np.inf
    return np.array(averages)


def eigenfaces(pixels: Floats) -> Floats:
    _require(pixels, LAST_EIGENFACE + 1)
    axes = np.linalg.svd(pixels - pixels.mean(axis=0), full_matrices=False)[2]
    return np.asarray(axes[FIRST_EIGENFACE - 1 : LAST_EIGENFACE], np.float32)


def _require(people: Floats, count: int) -> None:
    if len(people) < count:
        detail = f"This needs usable faces of {count} people; there are {len(people)}."
        raise InvalidInput("too_few_faces", detail)
