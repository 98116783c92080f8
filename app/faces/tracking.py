"""Following several faces at once, through short occlusions. Knows no detector."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from app.faces.box import Box
from app.faces.camshift import carry
from app.faces.glimpse import Glimpse
from app.faces.observed import LONGEST_GAP_S
from app.faces.scanning import Scan
from app.faces.selection import Picker
from app.faces.track import Track
from app.media.frame import Frame
from app.options import Progress

_MISSES_AT_EDGE = 5
"""Somebody who has walked out of the picture is not waited for: the next may look alike."""

# Steps are in face sizes, counted from where the track was expected to be.
_SURE_STEP, _SURE_GAP_S = 0.5, 0.3
_REACH, _REACH_PER_S = 1.0, 2.0
_MOST_REVERSAL = 1.4

# Two people under one light can have close signatures. What gives away a swap is a sudden change.
_SUDDEN = 2
_LEAST_CHANGE, _MOST_CHANGE = 0.075, 0.2

_MOST_SLOTS = 3
"""So that even the first look has two frames."""

_REJOIN_AT = (1, 3, 7)
"""A face comes back half hidden, so a new track is compared with lost ones at these lengths."""

Unlikeness = Callable[[Glimpse, Glimpse, bool], float]
"""Below 1 for one person. The flag asks for a stricter test, where the place says little."""


@dataclass(frozen=True)
class Step:
    """What one searched frame, or the media's end, leaves of the tracks."""

    ended: list[Track]
    going_on: list[Track]
    dense: bool
    progress: Progress | None


class Tracker:
    """Joins a face to a track cheaply where that is plain, and by who it is where it is not."""

    def __init__(
        self, new_picker: Callable[[], Picker], unlikeness: Unlikeness, *, steady: bool, carry: bool
    ) -> None:
        """Unless `steady`, as in a burst, a face may jump anywhere.

        `carry` is for a detector that loses a face once it turns.
        """
        self._new_picker = new_picker
        self._unlikeness = unlikeness
        self._steady = steady
        self._carry = carry and steady
        self._numbers = count()
        self._tracks: list[Track] = []

    def steps(self, scans: Iterable[Scan]) -> Iterator[Step]:
        dense = False
        for scan in scans:
            time_s, dense = scan.frame.time_s, scan.dense
            ended = [track for track in self._tracks if self._steady and _is_lost(track, time_s)]
            self._tracks = [track for track in self._tracks if track not in ended]
            self._update(scan.glimpses)
            for track in self._tracks:
                if track.last.time_s == time_s and track.last.quality.reason is None:
                    track.usable_slots += min(scan.slots, _MOST_SLOTS)
            if self._carry:
                self._carry_missed(scan.frame)
            settled_s = min((track.path[0][0] for track in self._tracks), default=time_s)
            yield Step(ended, list(self._tracks), dense, Progress(time_s, settled_s))
        yield Step(self._tracks, [], dense, None)

    def _update(self, glimpses: Sequence[Glimpse]) -> None:
        missed, faces = list(self._tracks), list(glimpses)
        for cost in (self._plain_cost, self._nearby_cost):
            pairs = [(cost(track, face), track, face) for track in missed for face in faces]
            for value, track, face in sorted(pairs, key=lambda pair: pair[0]):
                if value < 1 and track in missed and face in faces:
                    track.add(face)
                    missed.remove(track)
                    faces.remove(face)
        for track in missed:
            track.misses += 1
        self._tracks += [Track(next(self._numbers), face, self._new_picker()) for face in faces]
        if self._steady:
            self._rejoin(missed)

    def _carry_missed(self, frame: Frame) -> None:
        """Carried boxes are never described."""
        for track in self._tracks:
            missed = track.last.time_s < frame.time_s
            if missed and (box := carry(track.last, track.whereabouts[1], frame)):
                track.whereabouts = frame.time_s, box

    def _plain_cost(self, track: Track, face: Glimpse) -> float:
        if not (self._steady and _continues(track, face)):
            return math.inf
        allowed = min(max(_SUDDEN * track.usual_change, _LEAST_CHANGE), _MOST_CHANGE)
        step = track.step_to(face.time_s, face.box)
        return max(step / _SURE_STEP, track.change_to(face) / allowed)

    def _nearby_cost(self, track: Track, face: Glimpse) -> float:
        if self._steady and not _continues(track, face):
            return math.inf
        return self._identity_cost(track, face, strict=False)

    def _rejoin(self, lost: list[Track]) -> None:
        young = [t for t in self._tracks if len(t.path) in _REJOIN_AT and t not in lost]
        pairs = [
            (self._identity_cost(old, new.best, strict=True), old, new)
            for new in young
            for old in lost
            # One that has been reported early must also be reported at its end.
            if not new.looks and _could_return(old, *new.path[0])
        ]
        for value, old, new in sorted(pairs, key=lambda pair: pair[0]):
            if value < 1 and old in lost and new in self._tracks:
                old.absorb(new)
                lost.remove(old)
                self._tracks.remove(new)

    def _identity_cost(self, track: Track, face: Glimpse, strict: bool) -> float:
        # One that has been described already costs nothing to ask first.
        for known in dict.fromkeys((track.confirmed, track.best, track.last)):
            if (unlikeness := self._unlikeness(known, face, strict)) < 1:
                return unlikeness
        return math.inf


def _is_lost(track: Track, time_s: float) -> bool:
    walked_out = track.last.at_edge and track.misses >= _MISSES_AT_EDGE
    return walked_out or time_s - track.last.time_s > LONGEST_GAP_S


def _continues(track: Track, face: Glimpse) -> bool:
    recent = face.time_s - track.last.time_s <= _SURE_GAP_S
    return recent and track.step_to(face.time_s, face.box) < _SURE_STEP


def _could_return(track: Track, time_s: float, box: Box) -> bool:
    gap_s = time_s - track.last.time_s
    # Somebody who was coming nearer does not come back much farther away, nor the reverse.
    grown, change = track.last.box.size / track.path[0][1].size, box.size / track.last.box.size
    reversal = (grown > 1) != (change > 1) and max(change, 1 / change) > _MOST_REVERSAL
    if reversal and not _zoomed(track, gap_s, box):
        return False
    return gap_s > 0 and track.step_to(time_s, box) < _REACH + _REACH_PER_S * gap_s


def _zoomed(track: Track, gap_s: float, box: Box) -> bool:
    """A face that changes size without leaving or moving has not walked anywhere."""
    return gap_s <= _SURE_GAP_S and track.last.box.shift_to(box) < _SURE_STEP
