"""The features of one descriptor: how they are compared and averaged."""

from dataclasses import dataclass, field
from typing import Literal

import faiss
import numpy as np

from app.arrays import Floats
from app.matching.rates import RateTable
from app.matching.scoring import Method

Metric = Literal["l1", "cosine", "euclidean"]

_FAISS_METRICS = {"l1": faiss.METRIC_L1, "euclidean": faiss.METRIC_L2}


@dataclass(frozen=True, eq=False)
class Space:
    name: str
    version: str
    dimension: int
    metric: Metric
    cohort: Floats = field(default_factory=lambda: np.empty((0, 0), np.float32))
    """Built in. Each entry is an average of ten or more people."""
    cohort_nearest: int = 8
    """How many entries a face is normalised by."""
    default_method: Method = "average"
    methods: tuple[Method, ...] = ("average", "knn", "gmm")
    tables: dict[str, RateTable] = field(default_factory=dict)
    """By what is measured: "means" or "exemplars"."""
    borrowed_tables: bool = False
    """They were fitted for another model, so nobody is named until the gallery is calibrated."""
    max_subjects: int = 2_000_000
    max_exemplars: int = 16
    histograms: bool = False
    quality_power: int = 0
    """A probe's frames are averaged by their quality to this power; 0 counts all alike."""

    def distances(self, a: Floats, b: Floats) -> Floats:
        """(len(a), len(b)) raw distances."""
        if self.metric == "cosine":
            return np.asarray(np.maximum(1 - a @ b.T, 0))
        values: Floats = faiss.pairwise_distances(a, b, _FAISS_METRICS[self.metric])
        return values if self.metric == "l1" else np.asarray(np.sqrt(values.clip(0)))

    def mean(self, features: Floats, qualities: Floats | None = None) -> Floats:
        weights = None if qualities is None else qualities**self.quality_power + np.float32(1e-9)
        return self.onto(np.average(features, axis=0, weights=weights))

    def onto(self, averages: Floats) -> Floats:
        """Averaging shortens unit vectors; this puts them back among the features."""
        if self.metric != "cosine":
            return averages
        lengths = np.linalg.norm(averages, axis=-1, keepdims=True)
        return np.asarray(averages / np.maximum(lengths, 1e-9), np.float32)
