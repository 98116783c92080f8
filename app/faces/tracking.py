"""Following several faces at once, through short occlusions. Knows no detector."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import count

import numpy as np

from app.faces.box import Box
from app.faces.camshift import carry
from app.faces.glimpse import Glimpse
from app.faces.selection import Picker
from app.media.frame import Frame

LONGEST_GAP_S = 3.0
"""A face that is hidden for longer starts a new track."""

# Steps are in face sizes, counted from where the track was expected to be.
_SURE_STEP = 0.5
_SURE_GAP_S = 0.3
_REACH = 1.0
_REACH_PER_S = 2.0
_COASTING_S = 0.4
"""A hidden face is expected to keep its speed for this long."""
_LONGEST_PATH = 4096

# Two people under one light can have close signatures. What gives away a swap is a sudden change.
_SUDDEN = 4
_LEAST_CHANGE, _MOST_CHANGE = 0.05, 0.2

Unlikeness = Callable[[Glimpse, Glimpse, bool], float]
"""Below 1 for one person. The flag asks for a stricter test, where the place says little."""


class Track:
    def __init__(self, number: int, first: Glimpse, picker: Picker) -> None:
        self.number = number
        self.picker = picker
        self.path: list[tuple[float, Box]] = []
        self.best = self.last = first
        self.whereabouts = first.time_s, first.box
        """The last time and place at which it was seen, or carried to."""
        self.looks = 0
        self.usual_change = 0.0
        self._velocity = np.zeros(2)
        self.add(first)

    def add(self, glimpse: Glimpse) -> None:
        if (elapsed_s := glimpse.time_s - self.last.time_s) > 0:
            measured = np.subtract(glimpse.box.centre, self.last.box.centre) / elapsed_s
            # Over a short time, a box's jitter outweighs its movement.
            self._velocity += (measured - self._velocity) * elapsed_s / (elapsed_s + 0.15)
            self.usual_change += (self.change_to(glimpse) - self.usual_change) / 2
        if len(self.path) == _LONGEST_PATH:
            del self.path[1::2]
        self.whereabouts = glimpse.time_s, glimpse.box
        self.path.append(self.whereabouts)
        self.last = glimpse
        self.best = max(self.best, glimpse, key=lambda each: each.merit)
        if glimpse.quality.reason is None:
            self.picker.offer(glimpse)

    def expected(self, time_s: float) -> Box:
        known_s, box = self.whereabouts
        return box.moved(*(self._velocity * min(time_s - known_s, _COASTING_S)))

    def step_to(self, glimpse: Glimpse) -> float:
        expected, box = self.expected(glimpse.time_s), glimpse.box
        shift = math.dist(expected.centre, box.centre) / max(expected.size, box.size)
        return shift + abs(math.log(box.size / expected.size))

    def change_to(self, glimpse: Glimpse) -> float:
        return 1 - float(self.last.signature @ glimpse.signature)

    def picked(self) -> list[Glimpse]:
        return self.picker.picked() or [self.best]


class Tracker:
    """Joins a face to a track cheaply where that is plain, and by who it is where it is not."""

    def __init__(
        self,
        new_picker: Callable[[], Picker],
        unlikeness: Unlikeness,
        steady: bool = True,
    ) -> None:
        """Unless `steady`, as in a burst, a face may jump anywhere."""
        self._new_picker = new_picker
        self._unlikeness = unlikeness
        self._steady = steady
        self._numbers = count()
        self.tracks: list[Track] = []

    def update(self, glimpses: Sequence[Glimpse]) -> None:
        """With all the faces of one frame."""
        tracks, faces = list(self.tracks), list(glimpses)
        for cost in (self._plain_cost, self._identity_cost):
            pairs = [(cost(track, face), track, face) for track in tracks for face in faces]
            for value, track, face in sorted(pairs, key=lambda pair: pair[0]):
                if value < 1 and track in tracks and face in faces:
                    track.add(face)
                    tracks.remove(track)
                    faces.remove(face)
        self.tracks += [Track(next(self._numbers), face, self._new_picker()) for face in faces]

    def expected(self, time_s: float) -> list[Box]:
        return [
            track.expected(time_s)
            for track in self.tracks
            if time_s - track.last.time_s < _COASTING_S
        ]

    def carry_missed(self, frame: Frame) -> None:
        """For a detector that loses a face once it turns. Carried boxes are never described."""
        for track in self.tracks if self._steady else ():
            if frame.time_s - track.last.time_s > 0 and (
                box := carry(track.last, track.whereabouts[1], frame)
            ):
                track.whereabouts = frame.time_s, box

    def ended(self, time_s: float) -> Iterator[Track]:
        """Gives up the tracks that have been lost for too long."""
        for track in list(self.tracks):
            if time_s - track.last.time_s > LONGEST_GAP_S and (self._steady or time_s == math.inf):
                self.tracks.remove(track)
                yield track

    def _plain_cost(self, track: Track, face: Glimpse) -> float:
        if face.time_s - track.last.time_s > _SURE_GAP_S:
            return math.inf
        allowed = min(max(_SUDDEN * track.usual_change, _LEAST_CHANGE), _MOST_CHANGE)
        return max(track.step_to(face) / _SURE_STEP, track.change_to(face) / allowed)

    def _identity_cost(self, track: Track, face: Glimpse) -> float:
        gap_s, step = face.time_s - track.last.time_s, track.step_to(face)
        if self._steady and step > _REACH + _REACH_PER_S * gap_s:
            return math.inf
        strict = self._steady and (gap_s > _SURE_GAP_S or step > _SURE_STEP)
        unlikeness = self._unlikeness(track.best, face, strict)
        return unlikeness if unlikeness < 1 else self._unlikeness(track.last, face, strict)
