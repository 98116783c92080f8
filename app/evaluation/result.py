"""What an evaluation found, for the terminal, for JSON and for the report."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from app.evaluation.metrics import Rate


@dataclass(frozen=True)
class Problem:
    kind: str
    """`skipped`, `unreadable`, `no_face`, `too_few_faces`, `wrong_name`, or why it is unusable."""
    person: str
    file: str
    detail: str = ""


@dataclass(frozen=True)
class Figure:
    name: str
    meaning: str
    value: float | None
    """A fraction. None where there was nothing to count."""
    rate: Rate | None = None

    @classmethod
    def counted(cls, name: str, meaning: str, outcomes: list[bool]) -> "Figure":
        rate = Rate(sum(outcomes), len(outcomes))
        return cls(name, meaning, rate.value, rate)

    def cells(self) -> tuple[str, str, str]:
        """The value, the count and the interval, as text."""
        if self.value is None:
            return "-", "", ""
        if not (self.rate and self.rate.interval):
            return f"{self.value:.2%}", "", ""
        low, high = self.rate.interval
        counted = f"{self.rate.count:,} of {self.rate.total:,}"
        return f"{self.value:.2%}", counted, f"{low:.2%} to {high:.2%}"


@dataclass(frozen=True)
class Result:
    settings: dict[str, Any]
    counts: dict[str, int]
    figures: list[Figure]
    problems: list[Problem]
    same: np.ndarray
    """Distances to the right person: of pairs, or of best candidates. Infinite for a miss."""
    other: np.ndarray
    """Distances of different people, or of strangers to their best candidate."""
    rank_curves: dict[str, list[float]] = field(default_factory=dict)
    """From rank 1. Only identification has them."""

    def __getitem__(self, name: str) -> Figure:
        return {figure.name: figure for figure in self.figures}[name]

    @property
    def failures(self) -> dict[str, int]:
        return dict(Counter(problem.kind for problem in self.problems))

    def to_json(self) -> dict[str, Any]:
        figures: dict[str, Any] = {}
        for figure in self.figures:
            figures[figure.name] = figure.value
            if figure.rate:
                figures[f"{figure.name}_interval"] = figure.rate.interval
        problems = [asdict(problem) for problem in self.problems]
        rest = {"failures": self.failures, "problems": problems}
        return self.settings | self.counts | figures | rest
