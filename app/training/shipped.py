"""Makes the files of `app/fitted` again."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from app.arrays import Floats, Pixels
from app.descriptors.base import Descriptor
from app.descriptors.baselines import Eigenfaces, LocalBinaryPatterns, RawPixels
from app.descriptors.dct import LocalDct
from app.descriptors.mrh import MultiRegionHistograms
from app.evaluation import lfw
from app.evaluation.features import Features
from app.evaluation.takes import Take
from app.faces.alignment import GREY_64
from app.mixture import Mixture
from app.training.cohort import eigenfaces, look_alike_cohort

_DEGRADED_COPIES = 2
_ENTRIES, _NEURAL_ENTRIES = 16, 128
"""For each condition. Short vectors can afford more."""


def aligned_faces(features: Features, takes: Sequence[Take]) -> list[Pixels]:
    rows = _usable_rows(features, takes, "aligned")
    return list(rows.reshape(-1, GREY_64.size_px, GREY_64.size_px).astype(np.uint8))


def write_cohorts(
    features: Features, takes: Sequence[Take], dictionary: Mixture, out: Path
) -> None:
    """For every descriptor that the detector's tier has, with the eigenfaces that one needs."""
    each_once = list({take.person: take for take in reversed(takes)}.values())
    # Poor pictures of different people resemble one another, so the cohorts have some too.
    degraded = [[lfw.anyhow(take, seed) for take in each_once] for seed in range(_DEGRADED_COPIES)]
    conditions = [each_once, *degraded]
    aligned = [aligned_faces(features, takes) for takes in conditions]

    def described(descriptor: Descriptor, faces: list[Pixels]) -> Floats:
        return np.array([descriptor.describe(face) for face in faces])

    _save(out / "eigenfaces.npy", eigenfaces(described(RawPixels(), aligned[0])))
    descriptors: dict[str, Descriptor] = {
        "mrh": MultiRegionHistograms(dictionary),
        "dct": LocalDct(),
        "lbp": LocalBinaryPatterns(),
        "pixels": RawPixels(),
        "pca": Eigenfaces(out / "eigenfaces.npy"),
    }
    for name, descriptor in descriptors.items():
        parts = [look_alike_cohort(described(descriptor, faces), _ENTRIES) for faces in aligned]
        _save(out / f"cohort-{name}.npy", np.concatenate(parts))
    if features.detector == "yunet":
        rows = [_usable_rows(features, takes, "neural") for takes in conditions]
        parts = [look_alike_cohort(each, min(_NEURAL_ENTRIES, len(each) // 11)) for each in rows]
        _save(out / "cohort-neural.npy", np.concatenate(parts))


def _usable_rows(features: Features, takes: Sequence[Take], descriptor: str) -> Floats:
    faces = features.of(takes, descriptor)
    return np.array([face.features[0] for face in faces if face and face.usable], np.float32)


def _save(path: Path, values: Floats) -> None:
    np.save(path, values.astype(np.float16))
