"""The detectors and descriptors of one process, each loaded when it is first needed."""

import threading
from functools import cache
from weakref import WeakKeyDictionary

import cv2
from threadpoolctl import threadpool_limits

from app.arrays import Floats
from app.catalog import Catalog
from app.descriptors.base import Descriptor
from app.descriptors.baselines import AlignedFace, Eigenfaces, LocalBinaryPatterns, RawPixels
from app.descriptors.dct import LocalDct
from app.descriptors.describer import Describer
from app.descriptors.mrh import MultiRegionHistograms
from app.descriptors.neural import own_embedder, stock_embedder
from app.faces.detection import Detector
from app.faces.glimpse import Glimpse
from app.faces.haar import Haar
from app.faces.tracking import Unlikeness
from app.faces.yunet import YuNet
from app.inference import Threads
from app.matching.cohort import Cohort, normalised
from app.mixture import Mixture
from app.options import DetectorName, Recipe

# Distances up to which two faces of one clip are taken for one person: usual, and strict.
_SAME_PERSON = {"neural": (0.68, 0.58), "mrh": (1.0, 0.88)}


class Toolkit:
    def __init__(self, catalog: Catalog, threads: Threads, float32: bool) -> None:
        """The thread budget: `threads` for the networks, and one for everything else."""
        cv2.setNumThreads(1)
        threadpool_limits(1)
        self._catalog = catalog
        self._threads = threads
        self._float32 = float32
        self._loading = threading.Lock()
        self._detector = cache(self._load_detector)
        self._descriptor = cache(self._load_descriptor)

    def detector(self, name: DetectorName) -> Detector:
        with self._loading:
            return self._detector(name)

    def descriptor(self, name: str) -> Descriptor:
        with self._loading:
            return self._descriptor(name, self._catalog.own_version(name))

    def describer(self, recipe: Recipe) -> Describer:
        descriptor = self.descriptor(recipe.descriptor) if recipe.descriptor else None
        return Describer(self.detector(recipe.detector), descriptor, recipe.augment)

    def unlikeness(self, detector: DetectorName) -> Unlikeness:
        """For the tracker, by the tier's best descriptor, whichever one the gallery uses."""
        name = "neural" if detector == "yunet" else "mrh"
        cohort = Cohort(self._catalog.space(name, detector))
        recipe = Recipe(detector, name)
        # Each is asked about many times, and a table of them must not keep the pictures.
        known: WeakKeyDictionary[Glimpse, tuple[Floats, Floats]] = WeakKeyDictionary()

        def measured(glimpse: Glimpse) -> tuple[Floats, Floats]:
            if glimpse not in known:
                features = self.describer(recipe).features(glimpse)
                known[glimpse] = features, cohort.typical_distances(features)
            return known[glimpse]

        def between(a: Glimpse, b: Glimpse, strict: bool) -> float:
            (one, typical_one), (other, typical_other) = measured(a), measured(b)
            distance = normalised(cohort.space.distances(one, other), typical_one, typical_other)
            return float(distance[0, 0]) / _SAME_PERSON[name][strict]

        return between

    def _load_detector(self, name: DetectorName) -> Detector:
        if name == "haar":
            return Haar()
        self._catalog.require_models()
        return YuNet(self._catalog.models_dir, self._threads, self._float32)

    def _load_descriptor(self, name: str, _version: str | None) -> Descriptor:
        match name:
            case "mrh":
                return MultiRegionHistograms(Mixture.load(self._catalog.fitted / "dictionary.npz"))
            case "neural":
                return stock_embedder(self._catalog.models_dir, self._threads, self._float32)
            case "dct":
                return LocalDct()
            case "lbp":
                return LocalBinaryPatterns()
            case "pixels":
                return RawPixels()
            case "aligned":
                return AlignedFace()
            case "pca":
                return Eigenfaces(self._catalog.fitted / "eigenfaces.npy")
        return own_embedder(self._catalog.manifest(name), self._threads)
