"""A name is given only when both gates pass."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from app.faces.observed import ObservedFace
from app.matching.scoring import Candidate, Decision, Thresholds, Verdict


def decide(best: Candidate, thresholds: Thresholds, may_match: bool) -> Verdict:
    decision: Decision = "unknown"
    near = may_match and best.distance <= thresholds.distance
    if near and best.confidence >= thresholds.confidence:
        decision = "match"
    elif best.distance <= thresholds.possible_distance:
        decision = "possible"
    named = best.template_id if decision == "match" else None
    return Verdict(decision, thresholds, None, named, best.distance, confidence=best.confidence)


def one_face_each(faces: Sequence[ObservedFace], verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Nobody is in two places at once: of such faces, only the nearest keeps the name."""
    settled = list(verdicts)
    seen_at: dict[int, set[float]] = defaultdict(set)
    for place in sorted(range(len(faces)), key=lambda place: verdicts[place].distance or 0):
        if (subject := verdicts[place].template_id) is None:
            continue
        times = {time_s for time_s, _ in faces[place].path}
        if times & seen_at[subject]:
            settled[place] = replace(verdicts[place], decision="possible", template_id=None)
        else:
            seen_at[subject] |= times
    return settled
