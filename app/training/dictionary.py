"""Fits the MRH dictionary."""

from collections.abc import Sequence

import numpy as np

from app.arrays import Pixels
from app.descriptors.mrh import block_features
from app.errors import InvalidInput
from app.mixture import Mixture

WORDS = 1024

# Choices: the paper says only that the words are Gaussians fitted by EM.
_BLOCKS_PER_FACE = 200
_MOST_BLOCKS = 400_000
_EM_ROUNDS = 12
_VARIANCE_FLOOR = 0.01
_LEAST_BLOCKS_PER_WORD = 10


def fit_dictionary(faces: Sequence[Pixels], words: int = WORDS, seed: int = 0) -> Mixture:
    """From aligned grey faces."""
    needed = -(-words * _LEAST_BLOCKS_PER_WORD // _BLOCKS_PER_FACE)
    if len(faces) < needed:
        detail = f"{words} words need at least {needed} faces; {len(faces)} were found."
        raise InvalidInput("too_few_faces", detail)
    random = np.random.default_rng(seed)
    each = max(min(_BLOCKS_PER_FACE, _MOST_BLOCKS // len(faces)), 1)
    blocks = [random.choice(block_features(face), each, replace=False) for face in faces]
    return Mixture.fit(np.concatenate(blocks), words, _EM_ROUNDS, _VARIANCE_FLOOR)
