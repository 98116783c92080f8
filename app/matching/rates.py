"""How near strangers come, and so which distance keeps a false-match rate."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from statistics import NormalDist
from typing import Any

import numpy as np

from app.arrays import Floats

_BOUND_Z = NormalDist().inv_cdf(0.9)
_USUAL_DEVIATIONS = 4
_OUTLIER_DEVIATIONS = 5


@dataclass(frozen=True)
class Tail:
    """The shape of strangers' distances: how many deviations below the mean each rate lies."""

    rates: tuple[float, ...]
    """Falling."""
    deviations: tuple[float, ...]

    @cached_property
    def _quantiles(self) -> list[float]:
        return [-NormalDist().inv_cdf(rate) for rate in self.rates]

    def at(self, rate: float) -> float:
        """The tail is nearly straight against normal quantiles, and is extended that way."""
        known, wanted = self._quantiles, -NormalDist().inv_cdf(rate)
        slope = (self.deviations[-1] - self.deviations[-2]) / (known[-1] - known[-2])
        beyond = slope * max(wanted - known[-1], 0)
        return float(np.interp(wanted, known, self.deviations)) + beyond


@dataclass(frozen=True)
class Strangers:
    """Distances between different people under one kind of conditions."""

    name: str
    mean: float
    deviation: float
    averaged_sides: int = 0
    """Applies where at least so many of the probe and the subject have several frames."""
    below_quality: float = 2.0
    """Applies where both have a lower quality than this."""
    up_to_subjects: int | None = None
    """Counts as no more subjects than this."""

    @classmethod
    def measured(cls, name: str, distances: Floats) -> "Strangers":
        values = _without_twins(distances)
        return cls(name, round(float(values.mean()), 5), round(float(values.std()), 5))

    @classmethod
    def bounded(cls, name: str, distances: Floats, people: np.ndarray, **scope: Any) -> "Strangers":
        """From the pairs' distances and their (2, pairs) person numbers, on the safe side.

        Pairs share people, so the errors come from leaving out one person at a time.
        """
        values = _without_twins(distances)
        everyone = np.stack([np.ones_like(values), values, values**2])
        by_person = np.stack([np.bincount(people.ravel(), np.tile(row, 2)) for row in everyone])
        totals = everyone.sum(axis=1, keepdims=True)
        partial = (by_person[0] > 0) & (by_person[0] < len(values))
        count, total, squares = np.hstack([totals, totals - by_person[:, partial]])
        means = total / count
        deviations = np.sqrt(np.maximum(squares / count - means**2, 0))
        # The bound is on a threshold, since bounding mean and deviation apart would count twice.
        thresholds = means[1:] - _USUAL_DEVIATIONS * deviations[1:]
        error = np.sqrt(max(partial.sum() - 1, 0)) * thresholds.std()
        deviation = deviations[0] + _BOUND_Z * error / _USUAL_DEVIATIONS
        return cls(name, round(float(means[0]), 5), round(float(deviation), 5), **scope)

    def distance_at(self, tail: Tail, rate: float, subjects: int) -> float:
        """Within which that share of strangers has its nearest subject."""
        subjects = max(min(subjects, self.up_to_subjects or subjects), 1)
        return self.mean - self.deviation * tail.at(min(rate / subjects, 0.5))


def _without_twins(distances: Floats) -> np.ndarray:
    """One person enrolled twice must not pass for a crowd of look-alikes."""
    middle = np.median(distances)
    reach = _OUTLIER_DEVIATIONS * 1.4826 * np.median(np.abs(distances - middle))
    return distances.astype(np.float64).clip(middle - reach, middle + reach)


@dataclass(frozen=True)
class FrameWeights:
    mu: float
    """The median distance of a frame to the right person."""
    sigma: float
    """Its median absolute deviation."""
    rate: float
    """DT2ND's lambda: one over the mean lead of frames whose nearest person is wrong."""


@dataclass(frozen=True)
class RateTable:
    """What is fitted for one descriptor, detector and measure."""

    tail: Tail
    strangers: tuple[Strangers, ...]
    confidence: float
    weights: FrameWeights
    clearly_other: float
    """Hardly any two photos of one person are farther apart."""
    same_person: tuple[float, ...]
    """Evenly spaced quantiles of the distance between two photos of one person."""

    def miss_rate(self, distance: float) -> float:
        shares = np.linspace(1, 0, len(self.same_person))
        return round(float(np.interp(distance, self.same_person, shares)), 2)


def read_tables(path: Path) -> dict[str, RateTable]:
    return {
        measure: RateTable(
            Tail(**{name: tuple(values) for name, values in table["tail"].items()}),
            tuple(Strangers(**each) for each in table["strangers"]),
            table["confidence"],
            FrameWeights(**table["weights"]),
            table["clearly_other"],
            tuple(table["same_person"]),
        )
        for measure, table in json.loads(path.read_bytes()).items()
    }


def write_tables(path: Path, tables: dict[str, RateTable]) -> None:
    plain = {measure: asdict(table) for measure, table in tables.items()}
    path.write_text(json.dumps(plain, indent=1) + "\n")
