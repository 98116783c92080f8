"""Fits the tables from which a gallery's thresholds are derived."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from app.arrays import Floats
from app.evaluation import lfw
from app.evaluation.features import Features
from app.evaluation.footage import Footage
from app.evaluation.gallery import matcher_for, templates_of
from app.evaluation.takes import Take
from app.faces.observed import ObservedFace
from app.matching.cohort import Cohort
from app.matching.likeness import LEAST_SUBJECTS
from app.matching.measuring import MEASURES, Lineup, Measure
from app.matching.rates import FrameWeights, RateTable, Strangers, Tail
from app.matching.scoring import Scoring
from app.matching.space import Space
from app.matching.template import Sample, Template, build_template
from app.matching.thresholds import Policy

_TAIL_RATES = (1e-2, 1e-3, 1e-4)
"""A rarer point would rest on a handful of pairs, and one mislabelled person would move it."""
_BOOTSTRAPS = 200
_BOUND = 0.9
_LEAST_CONFIDENCE = 0.5
"""A match always holds the majority, so two subjects can never both qualify."""
_RIGHT_MATCHES_LOST, _LEAST_RIGHT_MATCHES = 0.01, 300
_RIGHT_PHOTOS_REFUSED = 0.005

Probes = list[tuple[str, ObservedFace]]
Subjects = list[tuple[str, Template]]


@dataclass(frozen=True)
class _Trial:
    """Every probe against every subject."""

    distances: Floats
    people: np.ndarray
    """(2, probes, subjects)"""

    @classmethod
    def run(cls, space: Space, measure: Measure, probes: Probes, subjects: Subjects) -> "_Trial":
        lineup = Lineup(Cohort(space), [template for _, template in subjects], measure)
        _, people = np.unique([name for name, _ in (*probes, *subjects)], return_inverse=True)
        pairs = np.meshgrid(people[: len(probes)], people[len(probes) :], indexing="ij")
        return cls(lineup.overall([face for _, face in probes]), np.array(pairs))

    @property
    def apart(self) -> np.ndarray:
        return np.asarray(self.people[0] != self.people[1])

    def strangers(self, name: str, **scope: Any) -> Strangers:
        apart = self.apart
        return Strangers.bounded(name, self.distances[apart], self.people[:, apart], **scope)


def fit_tables(
    features: Features, descriptor: str, photos: Sequence[Take], cameras: dict[str, Footage]
) -> dict[str, RateTable]:
    """From photos of many people, which give the tail its shape, and footage of a few."""
    space = features.catalog.space(descriptor, features.detector)

    def usable(takes: Sequence[Take]) -> Probes:
        faces = zip(takes, features.of(takes, descriptor), strict=True)
        return [(take.person, face) for take, face in faces if face and face.usable]

    def singly(probes: Probes) -> Subjects:
        samples = [Sample(face.best.features, face.best.quality.score) for _, face in probes]
        return [
            (name, build_template(space, [s])) for (name, _), s in zip(probes, samples, strict=True)
        ]

    stills = usable(photos)
    nights = usable([lfw.night(take) for take in photos[::2]])
    clips = usable([lfw.camera_clip(take) for take in photos[::8]])
    poor = float(np.quantile([face.best.quality.score for _, face in stills], 0.01))
    # Single frames are measured alike by means and by exemplars.
    on_photos = _Trial.run(space, "means", stills, singly(stills))
    at_night = _Trial.run(space, "means", nights, singly(nights))
    common = (
        on_photos.strangers("photos"),
        at_night.strangers("poor pictures", below_quality=round(poor, 2)),
    )
    tail = _tail(on_photos)
    same = on_photos.distances[~on_photos.apart & ~np.eye(len(stills), dtype=bool)]

    same_person = tuple(np.quantile(same, np.linspace(0, 1, 51)).astype(float).round(3).tolist())
    tables: dict[str, RateTable] = {}
    for measure in MEASURES:
        on_clips = _Trial.run(space, measure, clips, singly(stills))
        sources = [*common, on_clips.strangers("simulated clips", averaged_sides=1)]
        for name, footage in cameras.items():
            enrolled, probes = usable(footage.enrolment), usable(footage.probes)
            whole = templates_of(
                space, footage.enrolment, features.of(footage.enrolment, descriptor)
            )
            frames = [(person, replace(face, views=face.views[:1])) for person, face in probes]
            for sides, probing, subjects in (
                (0, frames, singly(enrolled)),
                (1, probes, singly(enrolled)),
                (1, frames, list(whole.items())),
                (2, probes, list(whole.items())),
            ):
                trial = _Trial.run(space, measure, probing, subjects)
                scope = {"averaged_sides": sides, "up_to_subjects": LEAST_SUBJECTS}
                sources.append(trial.strangers(f"camera footage ({name})", **scope))
        clearly_other = round(float(np.quantile(same, 1 - _RIGHT_PHOTOS_REFUSED)), 4)
        weights = _frame_weights(on_photos, same)
        tables[measure] = RateTable(tail, tuple(sources), 0.0, weights, clearly_other, same_person)
    confidence = _confidence(replace(space, tables=tables), stills, singly(stills))
    return {measure: replace(table, confidence=confidence) for measure, table in tables.items()}


def _tail(trial: _Trial) -> Tail:
    """Each point is an upper bound, from resampling people: pairs are not independent.

    People count equally, or one much-photographed pair of sisters would be the whole tail.
    """
    distances, people = trial.distances[trial.apart], trial.people[:, trial.apart]
    nearest = np.argsort(distances)[: int(2 * _TAIL_RATES[0] * len(distances))]
    photos = np.bincount(trial.people[0, :, 0])
    random = np.random.default_rng(0)
    points = []
    for _ in range(_BOOTSTRAPS):
        drawn = random.multinomial(len(photos), np.full(len(photos), 1 / len(photos)))
        pairs = drawn.sum() ** 2 - (drawn**2).sum()
        reached = np.cumsum((drawn / photos)[people[:, nearest]].prod(axis=0)) / pairs
        points.append(distances[nearest[np.searchsorted(reached[:-1], _TAIL_RATES)]])
    centre = trial.strangers("")
    bounds = (centre.mean - np.quantile(points, 1 - _BOUND, axis=0)) / centre.deviation
    return Tail((0.5, *_TAIL_RATES), (0.0, *bounds.astype(float).round(3).tolist()))


def _frame_weights(trial: _Trial, same: Floats) -> FrameWeights:
    mu = float(np.median(same))
    others = np.sort(np.where(trial.apart, trial.distances, np.inf)[:, ::10], axis=1)
    # Among other people only, every frame's nearest is a wrong one.
    lead = float((others[:, 1] - others[:, 0]).mean())
    sigma = float(np.median(np.abs(same - mu)))
    return FrameWeights(round(mu, 4), round(sigma, 4), round(1 / lead, 2))


def _confidence(space: Space, probes: Probes, subjects: Subjects) -> float:
    """As high as it can be while it stops hardly any right match."""
    first = {name: place for place, (name, _) in reversed(list(enumerate(subjects)))}
    matcher = matcher_for(space, [subjects[place][1] for place in first.values()], Policy())
    ids = {name: id_ for id_, name in enumerate(first)}
    right = []
    for place, (name, face) in enumerate(probes):
        if (
            place != first[name]
            and (verdict := matcher.search(face, Scoring())).template_id == ids[name]
        ):
            right.append(verdict.confidence or 0)
    fitted = np.quantile(right, _RIGHT_MATCHES_LOST) if len(right) >= _LEAST_RIGHT_MATCHES else 0
    return round(max(float(fitted), _LEAST_CONFIDENCE), 3)
