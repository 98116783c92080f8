"""Mixtures of Gaussians with diagonal covariance: the MRH dictionary, and a subject's model.

Written out because scikit-learn holds several rows-by-components arrays, gigabytes each for a
dictionary, and is too heavy an import for the serving process.
"""

from dataclasses import dataclass
from pathlib import Path

import faiss
import numpy as np

from app.arrays import Floats

_CHUNK = 512


@dataclass(frozen=True)
class Mixture:
    weights: Floats
    means: Floats
    variances: Floats

    @classmethod
    def fit(cls, rows: Floats, components: int, rounds: int, variance_floor: float) -> "Mixture":
        """By EM, from a k-means start."""
        means = k_means(rows, components)
        spread = float(faiss.knn(rows, means, 1)[0].mean()) / rows.shape[1] + variance_floor
        weights = np.full(components, 1 / components, np.float32)
        mixture = cls(weights, means, np.full_like(means, spread))
        terms = with_squares(rows)
        for _ in range(rounds):
            mixture = mixture._improved(terms, variance_floor)
        return mixture

    @classmethod
    def load(cls, path: Path) -> "Mixture":
        with np.load(path) as stored:
            return cls(**stored)

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez(file, weights=self.weights, means=self.means, variances=self.variances)

    def log_joint_matrix(self) -> Floats:
        """`with_squares(rows)` times this is the log joint density with each component."""
        means, variances = self.means.astype(np.float64), self.variances.astype(np.float64)
        spread = means**2 / variances + np.log(2 * np.pi * variances)
        constant = np.log(self.weights) - spread.sum(axis=1) / 2
        return np.vstack([-0.5 / variances.T, (means / variances).T, constant]).astype(np.float32)

    def log_density(self, rows: Floats) -> Floats:
        return np.asarray(np.logaddexp.reduce(with_squares(rows) @ self.log_joint_matrix(), axis=1))

    def _improved(self, terms: Floats, variance_floor: float) -> "Mixture":
        matrix = self.log_joint_matrix()
        sums = np.zeros(matrix.shape[::-1])
        for first in range(0, len(terms), _CHUNK):
            chunk = terms[first : first + _CHUNK]
            joint = chunk @ matrix
            # The floor keeps denormal numbers, which are very slow, out of the product.
            joint = np.exp(np.maximum(joint - joint.max(axis=1, keepdims=True), -40))
            sums += joint.T @ (chunk / joint.sum(axis=1, keepdims=True))
        counts = sums[:, -1:] + 1e-6
        squares, means = np.split(sums[:, :-1] / counts, 2, axis=1)
        variances = np.maximum(squares - means**2, variance_floor)
        parts = counts[:, 0] / counts.sum(), means, variances
        return Mixture(*(part.astype(np.float32) for part in parts))


def with_squares(rows: Floats) -> Floats:
    return np.hstack([rows * rows, rows, np.ones((len(rows), 1), np.float32)])


def k_means(rows: Floats, count: int) -> Floats:
    clustering = faiss.Kmeans(rows.shape[1], count, niter=10, seed=0, min_points_per_centroid=1)
    clustering.train(rows)
    return np.asarray(clustering.centroids, np.float32)
