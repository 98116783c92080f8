"""Multi-Region Histograms (Chen and others, 2011)."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.arrays import Floats, Pixels
from app.descriptors.base import dct_basis
from app.faces.alignment import GREY_64
from app.inference import Network, runtime
from app.mixture import Mixture, with_squares

BLOCK_PX = 8
STEP_PX = 2
REGIONS = 3
_HEADROOM = 30

_BASIS = dct_basis([(down, across) for down in range(4) for across in range(4)][1:])


class MultiRegionHistograms:
    layout = GREY_64

    def __init__(self, dictionary: Mixture, regions: int = REGIONS) -> None:
        # Reduced precision ruins the posteriors. One face is too little work for two threads.
        self._histograms = Network(_graph(dictionary, regions))

    def describe(self, face: Pixels) -> Floats:
        """Each region's histogram over the number of regions, so L1 is the paper's distance."""
        return self._histograms(with_squares(block_features(face)))[0].flatten()


def block_features(face: Pixels) -> Floats:
    """(841, 15): the low frequencies of each overlapping block, at unit contrast."""
    windows = sliding_window_view(face.astype(np.float32), (BLOCK_PX, BLOCK_PX))
    blocks = windows[::STEP_PX, ::STEP_PX].reshape(-1, BLOCK_PX**2)
    blocks -= blocks @ np.full((BLOCK_PX**2, 1), 1 / BLOCK_PX**2, np.float32)
    deviation = np.sqrt(np.einsum("ij,ij->i", blocks, blocks)) / BLOCK_PX
    # Choice: one grey level is added, so that a flat block's noise is not blown up.
    return np.asarray(blocks @ _BASIS / (deviation[:, None] + 1), np.float32)


def _pooling(regions: int) -> Floats:
    """(regions squared, blocks). Choice: a block belongs to the region of its centre."""
    centres = np.arange(0, GREY_64.size_px - BLOCK_PX + 1, STEP_PX) + BLOCK_PX // 2
    bands = np.arange(regions)[:, None] == centres * regions // GREY_64.size_px
    members = np.kron(bands, bands)
    return np.asarray(members / members.sum(axis=1, keepdims=True) / len(members), np.float32)


def _graph(dictionary: Mixture, regions: int) -> Any:
    ov = runtime()
    op = ov.opset13
    pooling, matrix = _pooling(regions), dictionary.log_joint_matrix()
    blocks = op.parameter([pooling.shape[1], len(matrix)], np.float32)
    # A softmax would look for each block's largest value first. Measuring from the broadest word
    # keeps the powers within float32 at no cost, and the division moves onto the small matrix.
    broadest = dictionary.variances.min(axis=1).argmax()
    matrix = matrix - matrix[:, [broadest]]
    matrix[-1] -= _HEADROOM
    joint = op.exp(op.clamp(op.matmul(blocks, matrix, False, False), -2 * _HEADROOM, 80))
    shares = op.divide(op.constant(pooling), op.reduce_sum(joint, 1, False))
    return ov.Model([op.matmul(shares, joint, False, False)], [blocks])
