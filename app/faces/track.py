"""One face's way through a clip."""

import math

import cv2
import numpy as np

from app.faces.box import Box
from app.faces.glimpse import Glimpse
from app.faces.selection import Picker

_COASTING_S = 0.4
"""A hidden face is expected to keep its speed for this long."""
_LONGEST_PATH = 4096


class Track:
    def __init__(self, number: int, first: Glimpse, picker: Picker) -> None:
        self.number = number
        self.picker = picker
        self.path: list[tuple[float, Box]] = []
        self.best = self.last = self.confirmed = first
        self.whereabouts = first.time_s, first.box
        """The last time and place at which it was seen, or carried to."""
        self.looks = 0
        self.usable_slots = 0
        """For how long it has been usable, in frames at the scanner's full rate."""
        self.misses = 0
        """Frames searched since it was last seen."""
        self.usual_change = 0.0
        self._velocity = np.zeros(2)
        self.add(first)

    def add(self, glimpse: Glimpse) -> None:
        if glimpse.time_s > self.last.time_s:
            self._velocity = self._velocity_after(glimpse)
            self.usual_change += (self.change_to(glimpse) - self.usual_change) / 2
        if len(self.path) == _LONGEST_PATH:
            del self.path[1::2]
        self.whereabouts = glimpse.time_s, glimpse.box
        self.path.append(self.whereabouts)
        self.last, self.misses = glimpse, 0
        if glimpse.features:
            self.confirmed = glimpse
        self.best = max(self.best, glimpse, key=lambda each: each.merit)
        if glimpse.quality.reason is None:
            self.picker.offer(glimpse)

    def expected(self, time_s: float) -> Box:
        known_s, box = self.whereabouts
        return box.moved(*(self._velocity * min(max(time_s - known_s, 0), _COASTING_S)))

    def step_to(self, time_s: float, box: Box) -> float:
        """From where it is expected, in face sizes."""
        expected = self.expected(time_s)
        return expected.shift_to(box) + abs(math.log(box.size / expected.size))

    def change_to(self, glimpse: Glimpse) -> float:
        """0 for the same picture. A small shift is allowed, since boxes jitter."""
        middle = glimpse.signature[1:-1, 1:-1]
        return 1 - float(cv2.matchTemplate(self.last.signature, middle, cv2.TM_CCOEFF_NORMED).max())

    def absorb(self, later: "Track") -> None:
        """Takes over a track that turned out to be the same face, seen again."""
        for glimpse in sorted(later.picker.picked(), key=lambda each: each.time_s):
            self.picker.offer(glimpse)
        # One sight has no speed of its own, and a fast face would never be expected where it is.
        self._velocity = later._velocity if later.path[1:] else self._velocity_after(later.last)
        self.path += later.path
        self.usable_slots += later.usable_slots
        self.misses = 0
        self.best = max(self.best, later.best, key=lambda each: each.merit)
        self.last, self.confirmed, self.whereabouts = later.last, later.confirmed, later.whereabouts
        self.usual_change = later.usual_change

    def picked(self) -> list[Glimpse]:
        return self.picker.picked() or [self.best]

    def _velocity_after(self, glimpse: Glimpse) -> np.ndarray:
        elapsed_s = glimpse.time_s - self.last.time_s
        measured = np.subtract(glimpse.box.centre, self.last.box.centre) / elapsed_s
        # Over a short time, a box's jitter outweighs its movement.
        weight = elapsed_s / (elapsed_s + 0.15)
        return np.asarray(self._velocity + (measured - self._velocity) * weight)
