"""A name is given only when both gates pass."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from app.faces.box import Box
from app.matching.scoring import Candidate, Decision, Thresholds, Verdict

Claim = tuple[Hashable, float | None, Sequence[tuple[float, Box]]]
"""Whom a face was named as, if anyone; its distance; and its path."""


def decide(best: Candidate, thresholds: Thresholds, may_match: bool) -> Verdict:
    decision: Decision = "unknown"
    near = may_match and best.distance <= thresholds.distance
    if near and best.confidence >= thresholds.confidence:
        decision = "match"
    elif best.distance <= thresholds.possible_distance:
        decision = "possible"
    named = best.template_id if decision == "match" else None
    return Verdict(decision, thresholds, None, named, best.distance, confidence=best.confidence)


def lost_claims(claims: Sequence[Claim]) -> set[int]:
    """Nobody is in two places at once: of such faces, only the nearest keeps the name."""
    lost = set()
    seen_at: dict[Hashable, set[float]] = defaultdict(set)
    for place, (subject, _, path) in sorted(enumerate(claims), key=lambda each: each[1][1] or 0):
        times = {time_s for time_s, _ in path}
        if subject is not None and times & seen_at[subject]:
            lost.add(place)
        else:
            seen_at[subject] |= times
    return lost
