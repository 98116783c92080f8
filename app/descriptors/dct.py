"""Local DCT features (Stallkamp, Ekenel and Stiefelhagen, 2007)."""

import numpy as np

from app.arrays import Floats, Pixels
from app.descriptors.base import dct_basis
from app.faces.alignment import GREY_64

_ZIG_ZAG = dct_basis([(0, 1), (1, 0), (2, 0), (1, 1), (0, 2)])


class LocalDct:
    layout = GREY_64  # Choice: the paper gives no size

    def describe(self, face: Pixels) -> Floats:
        """320 values: five for each 8 x 8 block, at unit length."""
        blocks = face.reshape(8, 8, 8, 8).swapaxes(1, 2).reshape(64, 64).astype(np.float32)
        coefficients = (blocks - blocks.mean(axis=1, keepdims=True)) @ _ZIG_ZAG
        lengths = np.linalg.norm(coefficients, axis=1, keepdims=True)
        return np.asarray(coefficients / np.maximum(lengths, 1e-3), np.float32).ravel()
