"""Who is this, if anyone? Galleries searched by the service's own matcher, with both its gates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from app.errors import InvalidInput
from app.evaluation import metrics
from app.evaluation.bench import Bench, Probing
from app.evaluation.footage import Footage, read_footage
from app.evaluation.gallery import matcher_for, templates_of
from app.evaluation.lfw import Lfw
from app.evaluation.progress import with_progress
from app.evaluation.result import Figure, Problem, Result
from app.evaluation.sequences import Search, fusion_figures
from app.evaluation.takes import Take
from app.matching.scoring import Method, Scoring, Weighting
from app.matching.template import Template
from app.matching.thresholds import Policy

_DEEPEST_RANK = 10
_MOST_GALLERIES = 50
"""With more people than this, several are left out at a time."""


@dataclass(frozen=True)
class Matching:
    method: Method | None = None
    """None is the descriptor's default."""
    weighting: Weighting = "combined"
    augment: bool = False
    policy: Policy = field(default_factory=Policy)


@dataclass(frozen=True)
class _Outcome:
    take: Take
    decision: str = "unusable"
    ranking: Sequence[str] = ()
    distance: float = math.inf

    @property
    def rank(self) -> float:
        person = self.take.person
        return self.ranking.index(person) + 1 if person in self.ranking else math.inf


def evaluate_open_set(bench: Bench, data: Path, probing: Probing, matching: Matching) -> Result:
    """LFW's open-set split or, in any other folder, each person left out in turn."""
    return _identify("open-set", bench, data, probing, matching)


def evaluate_video(bench: Bench, data: Path, probing: Probing, matching: Matching) -> Result:
    """Each person left out in turn, with the 2007 paper's figures as well."""
    if Lfw.is_at(data):
        raise InvalidInput("bad_data", "LFW has no clips. Use `limen evaluate open-set` on it.")
    return _identify("video", bench, data, probing, matching)


def _identify(
    protocol: str, bench: Bench, data: Path, probing: Probing, matching: Matching
) -> Result:
    space = bench.space
    if not (space.methods and space.tables):
        detail = f"No gallery can use {space.name} with the {bench.features.detector} detector."
        raise InvalidInput("bad_option", f"{detail} Use `limen evaluate lfw` or `sets`.")
    scoring = Scoring(matching.method or space.default_method, matching.weighting, _DEEPEST_RANK)
    problems: list[Problem] = []
    if Lfw.is_at(data):
        lfw = Lfw(data)
        footage, outsiders = Footage(lfw.role("gallery"), lfw.role("known")), lfw.role("stranger")
    else:
        footage, outsiders = read_footage(data, problems), []

    enrolled = bench.faces(footage.enrolment, augment=matching.augment)
    gallery = templates_of(space, footage.enrolment, enrolled)
    if not gallery:
        raise InvalidInput("bad_data", f"Nobody in {data} has a usable face to enrol.")
    takes = footage.probes + outsiders
    faces = bench.probes(takes, probing)
    problems += bench.problems(footage.enrolment + takes, enrolled + faces)
    probes = list(zip(takes, faces, strict=True))
    known = Search(gallery, probes[: len(footage.probes)])
    strangers = [Search(gallery, probes[len(footage.probes) :])] if outsiders else _left_out(known)

    of_known = _outcomes(bench, [known], scoring, matching.policy)
    of_strangers = _outcomes(bench, strangers, scoring, matching.policy)
    problems += _wrong_names([o for o in of_known if o.rank != 1], "Named")
    problems += _wrong_names(of_strangers, "As a stranger, named")
    scores = metrics.Scores(
        np.array([o.distance if o.rank == 1 else math.inf for o in of_known]),
        np.array([o.distance for o in of_strangers]),
    )
    figures = _figures(of_known, of_strangers, scores)
    depth = min(_DEEPEST_RANK, len(gallery))
    curves = {"The service": metrics.rank_curve([o.rank for o in of_known], depth)}
    if protocol == "video":
        more_figures, more_curves = fusion_figures(space, known, strangers, scoring, depth)
        figures, curves = figures + more_figures, curves | more_curves
    settings = bench.settings(protocol, data, probing) | {
        "method": scoring.method,
        "weighting": scoring.weighting,
        "augment": matching.augment,
        "max_false_match_rate": matching.policy.max_false_match_rate,
    }
    counts = {"subjects": len(gallery), "known": len(of_known), "strangers": len(of_strangers)}
    return Result(settings, counts, figures, problems, scores.same, scores.other, curves)


def _left_out(known: Search) -> list[Search]:
    """Each gallery is built anew, so that a stranger's template has no say in its thresholds."""
    people = list(dict.fromkeys(take.person for take, _ in known.probes))
    groups = [set(people[n::_MOST_GALLERIES]) for n in range(min(len(people), _MOST_GALLERIES))]
    return [
        Search(
            {name: each for name, each in known.gallery.items() if name not in group},
            [probe for probe in known.probes if probe[0].person in group],
        )
        for group in groups
    ]


def _outcomes(
    bench: Bench, searches: Sequence[Search], scoring: Scoring, policy: Policy
) -> list[_Outcome]:
    outcomes = []
    queue = [(search, *probe) for search in searches for probe in search.probes]
    gallery: dict[str, Template] | None = None
    for search, take, face in with_progress(queue, "Searching"):
        if search.gallery is not gallery:
            gallery, names = search.gallery, list(search.gallery)
            matcher = matcher_for(bench.space, list(gallery.values()), policy)
        if face is None:
            outcomes.append(_Outcome(take))
            continue
        verdict = matcher.identify(face, scoring)
        ranking = [names[candidate.template_id] for candidate in verdict.candidates]
        distance = math.inf if verdict.distance is None else verdict.distance
        outcomes.append(_Outcome(take, verdict.decision, ranking, distance))
    return outcomes


def _wrong_names(outcomes: Sequence[_Outcome], how: str) -> list[Problem]:
    return [
        Problem("wrong_name", each.take.person, str(each.take), f"{how} {each.ranking[0]}.")
        for each in outcomes
        if each.decision == "match"
    ]


def _figures(
    known: Sequence[_Outcome], strangers: Sequence[_Outcome], scores: metrics.Scores
) -> list[Figure]:
    def share(name: str, meaning: str, outcomes: Sequence[_Outcome], decision: str) -> Figure:
        return Figure.counted(name, meaning, [each.decision == decision for each in outcomes])

    named = [each.decision == "match" and each.rank == 1 for each in known]
    misnamed = [each.decision == "match" and each.rank != 1 for each in known]
    return [
        Figure.counted("known_match", "Enrolled people named rightly", named),
        Figure.counted("known_wrong_name", "Enrolled people given another's name", misnamed),
        share("known_possible", "Enrolled people sent to review", known, "possible"),
        share("known_unusable", "Enrolled people with no usable face", known, "unusable"),
        Figure.counted("fnir", "Enrolled people not named rightly", [not each for each in named]),
        share("fpir", "Strangers given a name", strangers, "match"),
        share("stranger_possible", "Strangers sent to review", strangers, "possible"),
        share("stranger_unusable", "Strangers with no usable face", strangers, "unusable"),
        Figure.counted("rank_1", "Right person first, gates aside", [o.rank == 1 for o in known]),
        Figure.counted("rank_3", "Right person in the first three", [o.rank <= 3 for o in known]),
        Figure(
            "fnir_at_1_percent_fpir",
            "FNIR at the distance that names 1% of these strangers",
            metrics.fnir_at(scores, 0.01),
        ),
    ]
