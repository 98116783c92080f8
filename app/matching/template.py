"""All that is known of one subject, in the form that is searched and stored."""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.arrays import Floats
from app.matching.space import Space
from app.mixture import Mixture, k_means

LEAST_FOR_MIXTURE = 10
"""Fewer samples, augmented copies included, say nothing of a variance."""

# Choices: the 2007 paper says only that people with more data get more of each.
_SAMPLES_PER_EXEMPLAR = 3
_LEAST_EXEMPLARS = 4
_SAMPLES_PER_COMPONENT = 25
_MOST_COMPONENTS = 4
_EM_ROUNDS = 5

# Samples, quality, dimension, vectors and mixture components. Little-endian float32 follows.
_HEADER = struct.Struct("<IfIHH")


@dataclass(frozen=True)
class Sample:
    features: Floats
    """(copies, dimension): the face, then its augmented copies."""
    quality: float


@dataclass(frozen=True, eq=False)
class Template:
    vectors: Floats
    """The mean, the best sample, then the exemplars; or one row that is all three."""
    samples: int
    quality: float
    """The mean over the samples."""
    mixture: Mixture | None = None

    @property
    def mean(self) -> Floats:
        return self.vectors[:1]

    @property
    def best(self) -> Floats:
        return self.vectors[1:2] if len(self.vectors) > 1 else self.vectors

    @property
    def exemplars(self) -> Floats:
        return self.vectors[2:] if len(self.vectors) > 1 else self.vectors

    def to_bytes(self) -> bytes:
        mixture = self.mixture
        parts = [mixture.weights, mixture.means, mixture.variances] if mixture else []
        rows, dimension = self.vectors.shape
        components = len(mixture.weights) if mixture else 0
        header = _HEADER.pack(self.samples, self.quality, dimension, rows, components)
        return header + b"".join(part.astype("<f4").tobytes() for part in (self.vectors, *parts))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Template":
        samples, quality, dimension, rows, components = _HEADER.unpack_from(data)
        values = np.frombuffer(data, "<f4", offset=_HEADER.size)
        vectors = values[: rows * dimension].reshape(rows, dimension)
        if not components:
            return cls(vectors, samples, quality)
        weights, moments = np.split(values[vectors.size :], [components])
        return cls(vectors, samples, quality, Mixture(weights, *moments.reshape(2, components, -1)))


def build_template(space: Space, samples: Sequence[Sample]) -> Template:
    rows = np.concatenate([sample.features for sample in samples])
    quality = float(np.float32(np.mean([sample.quality for sample in samples])))
    if len(rows) == 1:
        return Template(rows, 1, quality)
    best = max(samples, key=lambda sample: sample.quality).features[0]
    count = min(
        max(math.ceil(len(rows) / _SAMPLES_PER_EXEMPLAR), _LEAST_EXEMPLARS), space.max_exemplars
    )
    exemplars = rows if len(rows) <= count else space.onto(k_means(rows, count))
    vectors = np.vstack([space.mean(rows), best, exemplars])
    # Averaged copies of one picture behave like averaged frames, so they count as samples.
    return Template(vectors, len(rows), quality, _mixture(rows))


def _mixture(rows: Floats) -> Mixture | None:
    if len(rows) < LEAST_FOR_MIXTURE:
        return None
    components = min(math.ceil(len(rows) / _SAMPLES_PER_COMPONENT), _MOST_COMPONENTS)
    # Choice: samples are far fewer than dimensions, so all subjects share nearly one high floor.
    # With a floor of their own, the widest mixture would win every poor frame.
    floor = 0.5 * float(np.square(rows).mean()) or 1.0
    return Mixture.fit(rows, components, _EM_ROUNDS, floor)
