"""Builds the built-in cohorts. Each entry is an average, so the package holds nobody's template."""

import numpy as np

from app.arrays import Floats
from app.descriptors.baselines import FIRST_EIGENFACE, LAST_EIGENFACE
from app.errors import InvalidInput

PEOPLE_PER_ENTRY = 10
_PAPER_ENTRIES = 32


def plain_cohort(people: Floats) -> Floats:
    """The 2011 paper's 32 entries, from one row for each person."""
    _require(people, _PAPER_ENTRIES * PEOPLE_PER_ENTRY)
    chosen = np.random.default_rng(0).permutation(people)[: _PAPER_ENTRIES * PEOPLE_PER_ENTRY]
    return np.asarray(chosen.reshape(_PAPER_ENTRIES, PEOPLE_PER_ENTRY, -1).mean(axis=1))


def look_alike_cohort(people: Floats) -> Floats:
    """Groups of similar unit vectors, which show where in the space strangers crowd.

    Nobody is in two groups, or the averages could be solved for the people.
    """
    _require(people, PEOPLE_PER_ENTRY)
    entries = []
    while len(people) >= PEOPLE_PER_ENTRY:
        similarity = people @ people.T
        nearest = np.argpartition(-similarity, PEOPLE_PER_ENTRY - 1)[:, :PEOPLE_PER_ENTRY]
        tightest = nearest[np.take_along_axis(similarity, nearest, 1).sum(axis=1).argmax()]
        entries.append(people[tightest].mean(axis=0))
        people = np.delete(people, tightest, axis=0)
    return np.array(entries)


def eigenfaces(pixels: Floats) -> Floats:
    _require(pixels, LAST_EIGENFACE + 1)
    axes = np.linalg.svd(pixels - pixels.mean(axis=0), full_matrices=False)[2]
    return np.asarray(axes[FIRST_EIGENFACE - 1 : LAST_EIGENFACE], np.float32)


def _require(people: Floats, count: int) -> None:
    if len(people) < count:
        detail = f"This needs usable faces of {count} people; there are {len(people)}."
        raise InvalidInput("too_few_faces", detail)
