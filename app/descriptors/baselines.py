"""The features that the 2011 paper compares MRH with."""

from pathlib import Path

import numpy as np

from app.arrays import Floats, Pixels
from app.faces.alignment import GREY_64

_NEIGHBOURS = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))
_LBP_REGIONS = 3
_LBP_BINS = 59
FIRST_EIGENFACE, LAST_EIGENFACE = 4, 64
"""The first three mostly describe the light."""


class AlignedFace:
    """The grey face itself, for training and for trying many descriptors on one detection."""

    layout = GREY_64

    def describe(self, face: Pixels) -> Floats:
        return face.astype(np.float32).ravel()


class RawPixels:
    layout = GREY_64

    def describe(self, face: Pixels) -> Floats:
        """Choice: at zero mean and unit length, so that exposure does not count."""
        values = face.astype(np.float32).ravel()
        values -= values.mean()
        return np.asarray(values / max(float(np.linalg.norm(values)), 1e-3), np.float32)


class Eigenfaces:
    layout = GREY_64

    def __init__(self, path: Path) -> None:
        self._axes = np.load(path).astype(np.float32)

    def describe(self, face: Pixels) -> Floats:
        # The mean face is left in: it cancels in a distance.
        return np.asarray(self._axes @ RawPixels().describe(face), np.float32)


class LocalBinaryPatterns:
    """Choice: uniform patterns of eight neighbours, counted in the same 3 x 3 regions as MRH."""

    layout = GREY_64

    def __init__(self) -> None:
        codes = np.arange(256)
        changes = np.bitwise_count(codes ^ (codes >> 1 | (codes & 1) << 7))
        self._bins = np.where(changes <= 2, np.cumsum(changes <= 2) - 1, _LBP_BINS - 1)
        inner = GREY_64.size_px - 2
        bands = np.arange(inner) * _LBP_REGIONS // inner
        self._regions = bands[:, None] * _LBP_REGIONS + bands

    def describe(self, face: Pixels) -> Floats:
        centre = face[1:-1, 1:-1]
        side = len(centre)
        codes = sum(
            (face[y : y + side, x : x + side] >= centre).astype(int) << bit
            for bit, (y, x) in enumerate(_NEIGHBOURS)
        )
        cells = (self._regions * _LBP_BINS + self._bins[codes]).ravel()
        counts = np.bincount(cells, minlength=_LBP_REGIONS**2 * _LBP_BINS).reshape(-1, _LBP_BINS)
        shares = counts / counts.sum(axis=1, keepdims=True) / len(counts)
        return np.asarray(shares, np.float32).ravel()
