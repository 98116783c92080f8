"""What an evaluation found, for the terminal, for JSON and for the report."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from app.matching.calibration import Rate


@dataclass(frozen=True)
class Problem:
    kind: str
    """`skipped`, `unreadable`, `no_face`, `wrong_name`, or why a face or a set is unusable."""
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
        rate = Rate.of(outcomes)
        return cls(name, meaning, rate.rate if rate else None, rate)

    def cells(self) -> list[str]:
        value = "-" if self.value is None else f"{self.value:.2%}"
        if not (rate := self.rate):
            return [self.meaning, value, "", ""]
        counted = f"{rate.count:,} of {rate.out_of:,}"
        return [self.meaning, value, counted, f"{rate.low:.2%} to {rate.high:.2%}"]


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

    def table(self) -> tuple[list[str], list[list[str]]]:
        """The figures as text: columns and rows."""
        width = 4 if any(figure.rate for figure in self.figures) else 2
        columns = ["Figure", "Value", "Count", "95% interval"]
        return columns[:width], [figure.cells()[:width] for figure in self.figures]

    def to_json(self) -> dict[str, Any]:
        figures: dict[str, Any] = {}
        for figure in self.figures:
            figures[figure.name] = figure.value
            if figure.rate:
                figures[f"{figure.name}_interval"] = [figure.rate.low, figure.rate.high]
        problems = [asdict(problem) for problem in self.problems]
        rest = {"failures": self.failures, "problems": problems}
        return self.settings | self.counts | figures | rest
