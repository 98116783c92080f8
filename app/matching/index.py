"""Shortlists a gallery's templates in FAISS. A cache: the templates themselves live elsewhere."""

import threading
from array import array
from collections.abc import Iterable, Sequence

import faiss
import numpy as np

from app.arrays import Floats
from app.matching.likeness import Likeness
from app.matching.measuring import MEASURES
from app.matching.space import Space
from app.matching.template import Template

_FLAT_BYTES = 16 * 2**20
"""Up to this size the scan is exact; beyond it, of four-bit codes for each two values."""
_SCAN_BY_QUERY = 14
"""FAISS's faster kernel for few queries. Keep its blocks of 32 rows: with 64, it misses some."""
_LEAST_TO_TRAIN = 512
_MOST_TO_TRAIN = 4096
_HIDDEN_SHARE, _LEAST_HIDDEN = 0.1, 64
_SAMPLE_VALUES, _SAMPLE_SIZES = 2**17, (64, 256)


class Index:
    def __init__(self, space: Space) -> None:
        self.space = space
        self.likeness = {
            (measure, averaged): Likeness(measure, averaged)
            for measure in MEASURES
            for averaged in (False, True)
        }
        metric = faiss.METRIC_L1 if space.metric == "l1" else faiss.METRIC_INNER_PRODUCT
        self._vectors: faiss.Index = faiss.IndexFlat(space.dimension, metric)
        self._coded = False
        self._owners = array("q")
        """The template id of each row."""
        self._live: set[int] = set()
        self._with_mixture: set[int] = set()
        self._hidden = 0
        self._sample: set[int] = set()
        self._stride = 1
        # A compaction holds only the first, so searches go on while it works on a copy.
        self._writing = threading.Lock()
        self._faiss = threading.Lock()

    def __len__(self) -> int:
        return len(self._live)

    def add(self, template_ids: Sequence[int], templates: Sequence[Template]) -> None:
        if not templates:
            return
        rows = np.concatenate([template.vectors for template in templates])
        faiss.omp_set_num_threads(1)
        with self._writing, self._faiss:
            self._vectors.add(self._searchable(rows))
            for id_, template in zip(template_ids, templates, strict=True):
                self._owners.extend([id_] * len(template.vectors))
                if template.mixture:
                    self._with_mixture.add(id_)
            self._live.update(template_ids)
            self._sample.update(_sampled(template_ids, self._stride))
            size = len(self._owners) * self.space.dimension * 4
            if not self._coded and size > _FLAT_BYTES and len(self._owners) >= _LEAST_TO_TRAIN:
                self._switch_to_codes()

    def remove(self, template_ids: Iterable[int]) -> None:
        """Hides them at once. Taking rows out of FAISS is linear, so it waits for a batch."""
        with self._faiss:
            gone = self._live.intersection(template_ids)
            for members in (self._live, self._with_mixture, self._sample):
                members.difference_update(gone)
            self._hidden += len(gone)
            if self._hidden > max(_LEAST_HIDDEN, _HIDDEN_SHARE * len(self._live)):
                self._hidden = 0
                threading.Thread(target=self.compact, name="compaction").start()

    def ids(self) -> set[int]:
        with self._faiss:
            return set(self._live)

    def shortlist(self, queries: Floats, count: int) -> list[int]:
        """At least `count` templates if there are as many, with the nearest of each query."""
        faiss.omp_set_num_threads(1)
        with self._faiss:
            if len(self._live) <= count:
                return sorted(self._live)
            queries = self._searchable(queries)
            depth = count
            while True:
                rows = self._vectors.search(queries, min(depth, len(self._owners)))[1]
                # Column by column: every query's nearest comes before any query's second.
                owners = (self._owners[row] for row in rows.T.ravel().tolist() if row >= 0)
                found = [id_ for id_ in dict.fromkeys(owners) if id_ in self._live]
                if len(found) >= count or depth >= len(self._owners):
                    return found[: count + len(queries) - 1]
                depth *= 4

    def without_mixture(self) -> list[int]:
        with self._faiss:
            complete = len(self._live) == len(self._with_mixture)
            return [] if complete else sorted(self._live - self._with_mixture)

    def sample(self) -> list[int]:
        """A few of the templates: the same ones on every replica, and rarely changing."""
        size = int(np.clip(_SAMPLE_VALUES // self.space.dimension, *_SAMPLE_SIZES))
        with self._faiss:
            stride = 1 << (max(len(self._live) - 1, 0) // size).bit_length()
            if stride != self._stride:
                self._stride, self._sample = stride, set(_sampled(list(self._live), stride))
            return sorted(self._sample)

    def compact(self) -> None:
        with self._writing:
            with self._faiss:
                vectors, owners = faiss.clone_index(self._vectors), np.array(self._owners)
                live = np.fromiter(self._live, np.int64, len(self._live))
            kept = np.isin(owners, live)
            vectors.remove_ids(faiss.IDSelectorBatch(np.flatnonzero(~kept)))
            with self._faiss:
                self._vectors, self._owners = vectors, array("q", owners[kept].tobytes())

    def _switch_to_codes(self) -> None:
        self._coded = True
        rows = self._searchable(self._vectors.reconstruct_n())
        dimension = self.space.dimension
        # Product quantisers cannot compute L1, so its place is taken by L2.
        metric = faiss.METRIC_L2 if self.space.metric == "l1" else faiss.METRIC_INNER_PRODUCT
        codes = faiss.IndexPQFastScan(dimension, dimension // (2 - dimension % 2), 4, metric)
        codes.implem = _SCAN_BY_QUERY
        codes.pq.cp.niter, codes.pq.cp.min_points_per_centroid = 5, 1
        codes.train(rows[:_MOST_TO_TRAIN])
        codes.add(rows)
        self._vectors = codes

    def _searchable(self, rows: Floats) -> Floats:
        """L2 between the square roots of histograms ranks them much as L1 does."""
        return np.sqrt(np.maximum(rows, 0)) if self._coded and self.space.histograms else rows


def _sampled(ids: Sequence[int], stride: int) -> list[int]:
    values = np.asarray(ids, np.int64)
    # Multiplying by the golden ratio spreads ids that several galleries took in turn.
    chosen: list[int] = values[values * 0x9E3779B9 % 2**32 < 2**32 // stride].tolist()
    return chosen
