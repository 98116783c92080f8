"""From the operator's one knob, the false-match rate, to the thresholds for one comparison."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from app.matching.fusion import Nobody
from app.matching.measuring import Measure
from app.matching.rates import Strangers
from app.matching.scoring import Thresholds
from app.matching.space import Space

DEFAULT_FALSE_MATCH_RATE = 0.003

_REVIEW_FACTOR, _MOST_REVIEWED = 12, 0.25
"""`possible` reaches out to twelve times the rate, but to no more than a quarter of strangers."""
_LEAST_FOR_REVIEW = 0.5
"""A reviewer could not judge a poorer picture, so a near miss in one is `unknown`."""
_NOBODY_RATE, _HORIZON_RATE = 0.25, 1.0
"""As expected numbers of subjects that a stranger has within each distance."""


@dataclass(frozen=True)
class Policy:
    max_false_match_rate: float = DEFAULT_FALSE_MATCH_RATE
    site_fit: dict[str, Any] | None = None
    """What `Matcher.calibrate` returned."""


@dataclass(frozen=True)
class Pairing:
    """What the two sides of a comparison are like."""

    averaged_sides: int = 0
    quality: float = 1.0
    """Of the better side: strangers look alike only when both pictures are poor."""


@dataclass(frozen=True)
class SiteFit:
    strangers: Strangers
    pairs: int
    nearest: list[float] = field(default_factory=list)
    """The smallest distances between different people, rising."""

    def observed_limit(self, pair_rate: float) -> float:
        """Just short of letting in more of the site's own pairs than the rate allows."""
        allowed = int(pair_rate * self.pairs)
        return self.nearest[allowed] * 0.999 if allowed < len(self.nearest) else float("inf")


@dataclass(frozen=True)
class ThresholdsInForce:
    """For the gallery's default method. Each face's reply has the ones that were used for it."""

    still: Thresholds
    """For a good still, against a subject with one sample."""
    clip: Thresholds
    """For a good clip, against a subject with several."""
    expected_miss_rate: float | None
    """The share of known people too far for `still`, measured on good photos. Cameras differ."""
    subjects: int
    rests_on: str
    """The evidence that set the clip's distance."""
    calibrated: bool
    """False while an operator's own model gives no match."""
    note: str


class Evidence:
    """Everything known about strangers for one comparison. The strictest source decides."""

    def __init__(
        self,
        space: Space,
        measure: Measure,
        policy: Policy,
        own: Sequence[Strangers],
        pairing: Pairing,
        subjects: int,
    ) -> None:
        self.table = space.tables[measure]
        self._rate = policy.max_false_match_rate
        self._subjects = max(subjects, 1)
        fit = (policy.site_fit or {}).get(measure)
        self._site = fit and SiteFit(**{**fit, "strangers": Strangers(**fit["strangers"])})
        self.may_match = bool(self._site) or not space.borrowed_tables

        shipped = [] if self._site and space.borrowed_tables else list(self.table.strangers)
        if self._site and pairing.averaged_sides <= self._site.strangers.averaged_sides:
            # The site's own footage replaces the guess about its cameras.
            shipped = [each for each in shipped if each.up_to_subjects is None]
        self._sources = [
            *(
                each
                for each in shipped
                if pairing.averaged_sides >= each.averaged_sides
                and pairing.quality < each.below_quality
            ),
            *own,
            *([self._site.strangers] if self._site else []),
        ]

    def thresholds(self, rate_share: float = 1.0, probe_quality: float = 1.0) -> Thresholds:
        rate = self._rate * rate_share
        distance = self._distance_at(rate)
        if self._site:
            distance = min(distance, self._site.observed_limit(rate / self._subjects))
        review = distance = distance if self.may_match else 0
        if probe_quality >= _LEAST_FOR_REVIEW:
            review = self._distance_at(max(min(self._rate * _REVIEW_FACTOR, _MOST_REVIEWED), rate))
        return Thresholds(round(distance, 4), self.table.confidence, round(review, 4))

    def nobody(self) -> Nobody:
        distance = self._distance_at(_NOBODY_RATE)
        return Nobody(distance, max(self._distance_at(_HORIZON_RATE), distance + 1e-3))

    def strictest(self) -> str:
        tail = self.table.tail
        return min(
            self._sources, key=lambda s: s.distance_at(tail, self._rate, self._subjects)
        ).name

    def _distance_at(self, rate: float) -> float:
        tail = self.table.tail
        # Never zero, so that however large the gallery, the very same picture still matches.
        return max(
            min(each.distance_at(tail, rate, self._subjects) for each in self._sources), 0.01
        )
