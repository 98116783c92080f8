"""The descriptor under test: gives the faces of takes, and notes those that gave none."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from app.descriptors.base import Descriptor
from app.descriptors.mrh import REGIONS, MultiRegionHistograms
from app.errors import InvalidInput
from app.evaluation.degradation import camera_frames
from app.evaluation.features import Face, Features
from app.evaluation.lfw import FACE_PX, Lfw
from app.evaluation.result import Problem
from app.evaluation.takes import Take, printable
from app.matching.space import Space
from app.mixture import Mixture
from app.options import Options
from app.training.dictionary import WORDS, fit_dictionary
from app.training.shipped import aligned_faces

_PAPER_COHORT = 32


@dataclass(frozen=True)
class Probing:
    """How probes are filmed and read. Enrolment always has the service's defaults."""

    options: Options = field(default_factory=Options)
    degrade: float = 0.0
    """The severity of a simulated camera."""


@dataclass
class Bench:
    features: Features
    space: Space
    seed: int = 0
    descriptor: Descriptor | None = None
    """In place of the shipped one."""
    refitted: dict[str, Any] = field(default_factory=dict)
    _faces: dict[tuple[str, Options, bool], Face] = field(default_factory=dict, init=False)
    _unreadable: dict[str, str] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, features: Features, descriptor: str | None = None, seed: int = 0) -> "Bench":
        name = descriptor or ("mrh" if features.detector == "haar" else "neural")
        return cls(features, features.catalog.space(name, features.detector), seed)

    def settings(self, protocol: str, data: Path, probing: Probing) -> dict[str, Any]:
        return {
            "protocol": protocol,
            "data": printable(data),
            "descriptor": self.space.name,
            "detector": self.features.detector,
            **self.refitted,
            "frame_selection": probing.options.frame_selection,
            "max_frames": probing.options.max_frames,
            "degrade": probing.degrade,
            "seed": self.seed,
        }

    def faces(
        self, takes: Sequence[Take], options: Options | None = None, augment: bool = False
    ) -> list[Face]:
        how = options or Options(), augment
        new = list({t.key: t for t in takes if (t.key, *how) not in self._faces}.values())
        if self.descriptor:
            faces = self.features.described(new, self.descriptor, *how, self._unreadable)
        else:
            faces = self.features.of(new, self.space.name, *how, self._unreadable)
        self._faces |= {(take.key, *how): face for take, face in zip(new, faces, strict=True)}
        return [self._faces[take.key, *how] for take in takes]

    def probes(self, takes: Sequence[Take], probing: Probing) -> list[Face]:
        if probing.degrade:
            clean = zip(takes, self.faces(takes), strict=True)
            takes = [self._degraded(take, face, probing.degrade) for take, face in clean]
        return self.faces(takes, probing.options)

    def problems(self, takes: Sequence[Take], faces: Sequence[Face]) -> list[Problem]:
        found = {}
        for take, face in zip(takes, faces, strict=True):
            if cause := self._unreadable.get(take.key):
                found[take.key] = Problem("unreadable", take.person, str(take), cause)
            elif kind := face.best.quality.reason if face else "no_face":
                found[take.key] = Problem(kind, take.person, str(take))
        return list(found.values())

    def refit(
        self, lfw: Lfw, view: int = 2, words: int | None = None, regions: int | None = None
    ) -> "Bench":
        """With the 2011 paper's normalisation and, where needed, a dictionary of its own.

        Both come from the `train` people. The shipped dictionary has seen some of view 1's test.
        """
        descriptor, refitted = None, dict[str, Any](cohort="paper")
        if self.space.name == "mrh":
            words, regions = words or WORDS, regions or REGIONS
            if (view, words) == (2, WORDS):
                dictionary = Mixture.load(self.features.catalog.fitted / "dictionary.npz")
            else:
                dictionary = _dictionary(self.features, lfw, view, words, self.seed)
            descriptor = MultiRegionHistograms(dictionary, regions)
            refitted |= {"words": words, "regions": regions}
        elif words or regions:
            raise InvalidInput("bad_option", "Only the mrh descriptor has words and regions.")
        bench = Bench(self.features, self.space, self.seed, descriptor, refitted)
        people = list({take.person: take for take in _training(lfw, view)}.values())
        drawn = np.random.default_rng(self.seed).permutation(len(people))[: 2 * _PAPER_COHORT]
        faces = bench.faces([people[place] for place in drawn])
        cohort = np.array([f.features[0] for f in faces if f and f.usable][:_PAPER_COHORT])
        bench.space = replace(self.space, cohort=cohort, cohort_nearest=_PAPER_COHORT)
        return bench

    def _degraded(self, take: Take, clean: Face, severity: float) -> Take:
        if take.key in self._unreadable:
            return take
        return take.degraded(
            f"camera x{severity:g}",
            lambda count, random: camera_frames(count, random, severity),
            round(clean.best.box.size) if clean else FACE_PX,
            self.seed,
        )


def _training(lfw: Lfw, view: int) -> list[Take]:
    folds = lfw.folds("pairsDevTest.txt") if view == 1 else []
    tested = {take.person for fold in folds for pair in fold for take in pair}
    return [take for take in lfw.role("train") if take.person not in tested]


@cache
def _dictionary(features: Features, lfw: Lfw, view: int, words: int, seed: int) -> Mixture:
    return fit_dictionary(aligned_faces(features, _training(lfw, view)), words, seed)
