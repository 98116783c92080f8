"""When a track is reported, and as what."""

from collections.abc import Callable, Iterator

from app.faces.glimpse import Glimpse
from app.faces.observed import ObservedFace, View
from app.faces.track import Track
from app.faces.tracking import Step, Unlikeness
from app.options import Options, Progress

_LOOKS_AT = (4, 8, 12, 18, 32, 128)
"""A live track is looked at early when its `usable_slots` reach these."""
_FINAL_SHARE = 0.25
"""Of the false-match rate; the early looks divide the rest, so looking often adds no risk."""
_GOOD_QUALITY = 0.75


class Reporter:
    def __init__(
        self, view: Callable[[Glimpse, bool], View], options: Options, check: Unlikeness | None
    ) -> None:
        """With `check`, a picked frame that is not the person of the best one is left out."""
        self._view = view
        self._check = check
        self._options = options

    def reports(self, step: Step) -> Iterator[ObservedFace | Progress]:
        for track in step.ended:
            # Where frames come fast, a poor face in only one is a mistake or a scrap of a track.
            scrap = len(track.path) == 1 and track.best.quality.score < _GOOD_QUALITY
            if not (step.dense and scrap):
                yield self._report(track, True, _FINAL_SHARE if track.looks else 1.0)
        for track in step.going_on if self._options.early_looks else ():
            if track.looks < len(_LOOKS_AT) and track.usable_slots >= _LOOKS_AT[track.looks]:
                track.looks += 1
                yield self._report(track, False, (1 - _FINAL_SHARE) / len(_LOOKS_AT))
        if step.progress:
            yield step.progress

    def _report(self, track: Track, ended: bool, rate_share: float) -> ObservedFace:
        crops = self._options.crops
        best, *others = track.picked()
        if self._check:
            others = [other for other in others if self._check(best, other, False) < 1]
        views = [
            self._view(glimpse, crops == "all" or (crops == "best" and rank == 0))
            for rank, glimpse in enumerate([best, *others])
        ]
        return ObservedFace(track.number, views, list(track.path), ended, rate_share)
