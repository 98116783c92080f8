"""The 2007 paper's own figures: the whole gallery is scored, and confidence is the only gate."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from app.evaluation import metrics
from app.evaluation.features import Face
from app.evaluation.progress import with_progress
from app.evaluation.result import Figure
from app.evaluation.takes import Take
from app.matching.cohort import Cohort
from app.matching.fusion import by_density, confidences
from app.matching.measuring import Lineup, measure_of
from app.matching.scoring import Scoring
from app.matching.space import Space
from app.matching.template import Template

_Trial = tuple[float, float]
"""The right person's rank, and the winner's confidence."""
_FAILED = math.inf, -math.inf


@dataclass(frozen=True)
class Search:
    gallery: dict[str, Template]
    probes: list[tuple[Take, Face]]


def fusion_figures(
    space: Space, known: Search, strangers: Sequence[Search], scoring: Scoring, depth: int
) -> tuple[list[Figure], dict[str, list[float]]]:
    """Closed-set rank and open-set EER, of single frames and of whole clips; and rank curves."""
    # Confidence rises as a gallery shrinks, so for the EER known people also meet one with a
    # person left out: the gallery of the strangers before them.
    earlier = [strangers[-1], *strangers[:-1]] if len(strangers) > 1 else [known]
    beside = [Search(a.gallery, b.probes) for a, b in zip(earlier, strangers, strict=True)]
    runs = [_trials(space, searches, scoring) for searches in ([known], beside, strangers)]
    figures, curves = [], {}
    for part, (name, label) in enumerate((("frame", "Single frames"), ("fused", "Fused frames"))):
        (ranks, _), (open_ranks, genuine), (_, impostors) = (np.array(r[part]).T for r in runs)
        eer = metrics.open_set_eer(genuine, open_ranks == 1, impostors)
        first = (ranks == 1).tolist()
        figures += [
            Figure.counted(f"{name}_rank_1", f"{label}, 2007 form: right person first", first),
            Figure(f"{name}_eer", f"{label}, 2007 form: open-set equal error rate", eer),
        ]
        curves[f"{label}, 2007 form"] = metrics.rank_curve(ranks, depth)
    return figures, curves


def _trials(
    space: Space, searches: Sequence[Search], scoring: Scoring
) -> tuple[list[_Trial], list[_Trial]]:
    """For each frame, and for each clip. A clip with no usable face is one failure in both."""
    frames, clips = [], []
    for search in with_progress(searches, "Fusing frames"):
        trial = _judge(space, search.gallery, scoring) if search.gallery else None
        for take, face in search.probes:
            if trial and face and face.usable:
                frames += [trial(take.person, row[None]) for row in face.features]
                clips.append(trial(take.person, face.features))
            else:
                frames.append(_FAILED)
                clips.append(_FAILED)
    return frames, clips


def _judge(
    space: Space, gallery: dict[str, Template], scoring: Scoring
) -> Callable[[str, np.ndarray], _Trial]:
    names, templates = list(gallery), list(gallery.values())
    measure = measure_of(scoring.method)
    lineup, weights = Lineup(Cohort(space), templates, measure), space.tables[measure].weights
    mixtures = [template.mixture for template in templates if template.mixture]

    def trial(person: str, features: np.ndarray) -> _Trial:
        distances = lineup.distances(features)
        if scoring.method == "gmm":
            distances = by_density(distances, features, mixtures)
        shares = confidences(distances, weights, scoring.weighting, nobody=None)
        ranking = [names[place] for place in np.lexsort((distances.overall, -shares))]
        return ranking.index(person) + 1 if person in ranking else math.inf, float(shares.max())

    return trial
