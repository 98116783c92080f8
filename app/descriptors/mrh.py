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
        # Choice: a block belongs to the region of its centre.
        centres = np.arange(0, GREY_64.size_px - BLOCK_PX + 1, STEP_PX) + BLOCK_PX // 2
        bands = centres * regions // GREY_64.size_px
        region_of_block = (bands[:, None] * regions + bands).ravel()
        self._by_region = np.argsort(region_of_block, kind="stable")
        self._region_ends = np.cumsum(np.bincount(region_of_block))[:-1]
        self._ones = np.ones(len(dictionary.weights), np.float32)
        # Reduced precision ruins the posteriors. One face is too little work for two threads.
        self._joint = Network(_graph(dictionary, len(region_of_block)))

    def describe(self, face: Pixels) -> Floats:
        """Each region's histogram over the number of regions, so L1 is the paper's distance."""
        terms = with_squares(block_features(face)[self._by_region])
        with self._joint.run(terms[None, None]) as [joint]:
            regions = np.split(joint[0, 0], self._region_ends)
            # One product turns a region's joint densities into posteriors, and averages them.
            means = [(1 / (blocks @ self._ones)) @ blocks / len(blocks) for blocks in regions]
        return np.asarray(np.concatenate(means) / len(regions), np.float32)


def block_features(face: Pixels) -> Floats:
    """(841, 15): the low frequencies of each overlapping block, at unit contrast."""
    windows = sliding_window_view(face.astype(np.float32), (BLOCK_PX, BLOCK_PX))
    blocks = windows[::STEP_PX, ::STEP_PX].reshape(-1, BLOCK_PX**2)
    blocks -= blocks @ np.full((BLOCK_PX**2, 1), 1 / BLOCK_PX**2, np.float32)
    deviation = np.sqrt(np.einsum("ij,ij->i", blocks, blocks)) / BLOCK_PX
    # Choice: one grey level is added, so that a flat block's noise is not blown up.
    return np.asarray(blocks @ _BASIS / (deviation[:, None] + 1), np.float32)


def _graph(dictionary: Mixture, blocks: int) -> Any:
    """Each block's joint density with each word, up to a factor for each block."""
    ov = runtime()
    op = ov.opset13
    # A softmax would look for each block's largest value first. Measuring from the broadest word
    # keeps the powers within float32 at no cost.
    matrix = dictionary.log_joint_matrix()
    matrix = matrix - matrix[:, [dictionary.variances.min(axis=1).argmax()]]
    matrix[-1] -= _HEADROOM
    # As a 1 x 1 convolution, the product and the two steps after it become one pass.
    terms = op.parameter([1, 1, blocks, len(matrix)], np.float32)
    kernels = np.ascontiguousarray(matrix.T)[..., None, None]
    logs = op.convolution(
        op.transpose(terms, [0, 3, 1, 2]), kernels, [1, 1], [0, 0], [0, 0], [1, 1]
    )
    joint = op.exp(op.clamp(logs, -2 * _HEADROOM, 80))
    return ov.Model([op.transpose(joint, [0, 2, 3, 1])], [terms])
