"""What another false-match rate would mean for a gallery, before anyone sets it."""

from dataclasses import replace

from app.matching.matcher import Matcher
from app.service.context import Limen
from app.service.rebuilding import open_gallery
from app.service.schemas.galleries import ThresholdsInForce


def preview(limen: Limen, name: str, max_false_match_rate: float) -> ThresholdsInForce:
    gallery, space = open_gallery(limen, name)
    with limen.indexes.snapshot(gallery, space) as snapshot:
        present = snapshot.matcher
        policy = replace(present.policy, max_false_match_rate=max_false_match_rate)
        trial = Matcher(space, present.index, present.load, policy)
        return ThresholdsInForce.model_validate(trial.thresholds_in_force())
