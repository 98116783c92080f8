"""What every descriptor is."""

from typing import Protocol

import numpy as np

from app.arrays import Floats, Pixels
from app.faces.alignment import Layout


class Descriptor(Protocol):
    layout: Layout

    def describe(self, face: Pixels) -> Floats:
        """The features of one face, aligned to `layout`."""


def dct_basis(frequencies: list[tuple[int, int]], side: int = 8) -> Floats:
    """(side * side, frequencies): takes a flattened block to these coefficients of its 2-D DCT."""
    steps = np.arange(side)
    waves = np.cos(np.pi * np.outer(steps, steps + 0.5) / side)
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    columns = [np.outer(waves[down], waves[across]).ravel() for down, across in frequencies]
    return np.column_stack(columns).astype(np.float32)
