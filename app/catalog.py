"""Which detectors and descriptors there are, given a models folder. Loads no network."""

import hashlib
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from app import models
from app.descriptors.manifest import Manifest, read_manifest
from app.errors import InvalidInput, Unavailable
from app.matching.rates import read_tables
from app.matching.space import Space
from app.options import DetectorName

FITTED = Path(__file__).parent / "fitted"

_STOCK = {
    space.name: space
    for space in (
        Space("neural", "1", 256, "cosine", quality_power=4),
        # A histogram is 36 KB, which is what limits its exemplars and galleries.
        Space("mrh", "1", 9216, "l1", max_subjects=20_000, max_exemplars=8, histograms=True),
        Space("dct", "1", 320, "l1", max_subjects=100_000, max_exemplars=32),
        Space("lbp", "1", 531, "l1", methods=()),
        Space("pixels", "1", 4096, "euclidean", methods=()),
        Space("pca", "1", 61, "euclidean", methods=()),
    )
}
"""Raise a version whenever a change to alignment or the descriptor changes the features."""


class Catalog:
    def __init__(self, models_dir: Path, fitted: Path = FITTED) -> None:
        self.models_dir = models_dir
        self.fitted = fitted

    @property
    def detector(self) -> DetectorName:
        return "haar" if models.missing(self.models_dir) else "yunet"

    @property
    def default_descriptor(self) -> str:
        return "neural" if self.detector == "yunet" else "mrh"

    @property
    def comparable_descriptors(self) -> list[str]:
        own = sorted(path.stem for path in self.models_dir.glob("*.toml"))
        return list(dict.fromkeys([*_STOCK, *own]))

    @property
    def gallery_descriptors(self) -> list[str]:
        names = self.comparable_descriptors
        return [name for name in names if name not in _STOCK or _STOCK[name].methods]

    def space(self, descriptor: str, detector: DetectorName) -> Space:
        if descriptor not in _STOCK and descriptor not in self.comparable_descriptors:
            known = ", ".join(self.comparable_descriptors)
            detail = f"There is no descriptor {descriptor!r}. There are: {known}."
            raise InvalidInput("unknown_descriptor", detail)
        if detector == "yunet" or descriptor == "neural" or descriptor not in _STOCK:
            self.require_models()
        if descriptor in _STOCK:
            return _fitted_space(descriptor, detector, self.fitted)
        manifest = self.manifest(descriptor)
        return Space(
            descriptor,
            manifest.version,
            manifest.dimension,
            "cosine",
            tables=_fitted_space("neural", "yunet", self.fitted).tables,
            borrowed_tables=True,
        )

    def manifest(self, descriptor: str) -> Manifest:
        return read_manifest(self.models_dir / f"{descriptor}.toml")

    def own_version(self, descriptor: str) -> str | None:
        """An operator can replace their model while the service runs."""
        own = descriptor not in _STOCK and descriptor in self.comparable_descriptors
        return self.manifest(descriptor).version if own else None

    def require_models(self) -> None:
        if missing := models.missing(self.models_dir):
            raise Unavailable(
                "models_missing",
                f"The neural models are missing: {', '.join(missing)}. Run `limen models fetch`, "
                "or copy the files into LIMEN_MODELS_DIR.",
            )


@cache
def _fitted_space(name: str, detector: DetectorName, fitted: Path) -> Space:
    space = _STOCK[name]
    cohort = fitted / f"cohort-{name}.npy"
    if cohort.exists():
        space = replace(space, cohort=np.load(cohort).astype(np.float32))
    tables = fitted / f"rates-{name}-{detector}.json"
    if tables.exists():
        space = replace(space, tables=read_tables(tables))
    if name == "mrh":
        digest = hashlib.sha256((fitted / "dictionary.npz").read_bytes()).hexdigest()
        space = replace(space, version=f"{space.version}-{digest[:8]}")
    return space
