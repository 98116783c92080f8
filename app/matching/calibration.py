"""Fitting thresholds to labelled footage from the site."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from app.errors import InvalidInput
from app.faces.observed import ObservedFace
from app.matching.cohort import Cohort
from app.matching.likeness import Load
from app.matching.measuring import MEASURES, Lineup
from app.matching.rates import Strangers
from app.matching.scoring import Verdict
from app.matching.thresholds import SiteFit

Labelled = tuple[ObservedFace, int | None]
"""A face and its subject's template id, or None for a stranger."""
Search = Callable[[dict[str, Any], ObservedFace, int | None], Verdict]

LEAST_PEOPLE = 6
_LEAST_SUBJECTS = 3
_NEAREST_KEPT = 200
_FOLDS = 3


@dataclass(frozen=True)
class Rate:
    """With its 95% Wilson interval."""

    count: int
    out_of: int
    rate: float
    low: float
    high: float

    @classmethod
    def of(cls, outcomes: Sequence[bool]) -> "Rate | None":
        """None when there was nothing to count."""
        count, total = sum(outcomes), len(outcomes)
        if not total:
            return None
        z = NormalDist().inv_cdf(0.975)
        middle = (count + z**2 / 2) / (total + z**2)
        reach = z * (count * (total - count) / total + z**2 / 4) ** 0.5 / (total + z**2)
        return cls(count, total, count / total, max(middle - reach, 0), min(middle + reach, 1))


@dataclass(frozen=True)
class CalibrationReport:
    """Each face is scored by thresholds that were fitted without that person's footage."""

    faces: int
    people: int
    fpir: Rate | None
    """Strangers named. A known person also counts as one, with their subject left out."""
    miss_rate: Rate | None
    """Known people not named rightly."""


def calibrate(
    probes: Sequence[Labelled], cohort: Cohort, load: Load, sample: list[int], search: Search
) -> tuple[dict[str, Any], CalibrationReport]:
    usable = [(face, own) for face, own in probes if face.usable]
    # Nothing says whether two strangers are one person, so each counts as another.
    labels = [-1 - place if own is None else own for place, (_, own) in enumerate(usable)]
    templates = load(sorted({*sample, *(label for label in labels if label >= 0)}))
    if len(set(labels)) < LEAST_PEOPLE or len(templates) < _LEAST_SUBJECTS:
        raise InvalidInput(
            "too_little_footage",
            f"Calibration needs usable faces of {LEAST_PEOPLE} people and {_LEAST_SUBJECTS} "
            f"enrolled subjects; there are {len(set(labels))} and {len(templates)}.",
        )
    _, people = np.unique([*labels, *templates], return_inverse=True)
    pairs = np.array(np.meshgrid(people[: len(labels)], people[len(labels) :], indexing="ij"))
    faces, lineup = [face for face, _ in usable], list(templates.values())
    distances = {each: Lineup(cohort, lineup, each).overall(faces) for each in MEASURES}
    sides = int(np.median([len(face.views) for face in faces]) > 1) + int(
        np.median([template.samples for template in lineup]) > 1
    )

    def fit(used: np.ndarray) -> dict[str, Any]:
        apart = used[:, None] & (pairs[0] != pairs[1])
        return {
            measure: asdict(
                SiteFit(
                    Strangers.bounded(
                        "the site's footage", values[apart], pairs[:, apart], averaged_sides=sides
                    ),
                    int(apart.sum()),
                    np.sort(values[apart])[:_NEAREST_KEPT].astype(float).round(5).tolist(),
                )
            )
            for measure, values in distances.items()
        }

    folds = np.unique(labels, return_inverse=True)[1] % _FOLDS
    fits = [fit(folds != fold) for fold in range(_FOLDS)]
    named, missed = [], [True for face, own in probes if own is not None and not face.usable]
    for (face, own), fold in zip(usable, folds, strict=True):
        named.append(search(fits[fold], face, own).decision == "match")
        if own is not None:
            missed.append(search(fits[fold], face, None).template_id != own)
    report = CalibrationReport(len(probes), len(set(labels)), Rate.of(named), Rate.of(missed))
    return fit(folds >= 0), report
