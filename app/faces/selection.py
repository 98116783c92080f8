"""Picking a few frames of a track as it goes by, in bounded memory."""

import random

import numpy as np

from app.faces.glimpse import Glimpse
from app.options import FrameSelection


class Picker:
    def __init__(self, selection: FrameSelection, count: int) -> None:
        self._selection = selection
        self._count = count
        self._kept: list[Glimpse] = []
        self._stride = 1
        self._random = random.Random(0)  # the same clip always gives the same answer
        self._offered = 0

    def offer(self, glimpse: Glimpse) -> None:
        kept = self._kept
        self._offered += 1
        if self._selection == "even":
            if (self._offered - 1) % self._stride == 0:
                kept.append(glimpse)
            if len(kept) > 4 * self._count:
                del kept[1::2]
                self._stride *= 2
        elif len(kept) < self._count:
            kept.append(glimpse)
        elif self._selection == "quality":
            kept.append(glimpse)
            kept.remove(min(kept, key=lambda each: each.merit))
        elif (slot := self._random.randrange(self._offered)) < self._count:
            kept[slot] = glimpse

    def picked(self) -> list[Glimpse]:
        """Best first."""
        count = min(self._count, len(self._kept))
        places = (np.arange(count) + 0.5) * len(self._kept) / max(count, 1)
        picked = [self._kept[int(place)] for place in places]
        return sorted(picked, key=lambda each: each.merit, reverse=True)
