"""search -> fuse -> decide: the second half of the pipeline, for one gallery."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

import numpy as np

from app.errors import InvalidInput
from app.faces.observed import ObservedFace
from app.matching import calibration
from app.matching.cohort import Cohort
from app.matching.decision import decide
from app.matching.fusion import by_density, confidences
from app.matching.index import Index
from app.matching.likeness import Load
from app.matching.measuring import Lineup, Measure, measure_of
from app.matching.scoring import Candidate, Scoring, Verdict
from app.matching.space import Space
from app.matching.template import LEAST_FOR_MIXTURE, Template
from app.matching.thresholds import Evidence, Pairing, Policy, ThresholdsInForce

_SHORTLIST = 24


@dataclass(frozen=True)
class Conflict:
    kind: Literal["other_subject", "not_this_subject"]
    template_id: int | None


@dataclass(frozen=True)
class Matcher:
    cohort: Cohort
    index: Index
    load: Load
    policy: Policy

    @property
    def space(self) -> Space:
        return self.cohort.space

    def identify(self, face: ObservedFace, scoring: Scoring) -> Verdict:
        if scoring.method == "gmm":
            _require_mixtures(self.index.without_mixture())
        return self.search(face, scoring)

    def search(self, face: ObservedFace, scoring: Scoring, without: int | None = None) -> Verdict:
        """`without` leaves one template out, which makes a stranger of its subject."""
        templates = self._shortlisted(face, scoring, without)
        return self.judge(face, templates, scoring, len(self.index) - (without is not None))

    def verify(self, face: ObservedFace, template_id: int, scoring: Scoring) -> Verdict:
        claimed = self.load([template_id])
        if scoring.method == "gmm":
            _require_mixtures([id_ for id_, template in claimed.items() if not template.mixture])
        verdict = self.judge(face, claimed, scoring, subjects=1)
        if verdict.decision == "match":
            nearest = self.search(face, Scoring(self.space.default_method))
            if nearest.template_id not in (None, template_id):
                return replace(verdict, decision="possible", template_id=None)
        return verdict

    def conflict(
        self, face: ObservedFace, own: Template | None, own_id: int | None
    ) -> Conflict | None:
        """Whether enrolling this face under a subject, whose template is `own`, looks a mistake."""
        to_own = self._least_distance(face, [own] if own else [])
        scoring, subjects = Scoring("average"), len(self.index) - (own_id is not None)
        others = self._shortlisted(face, scoring, own_id)
        # The gallery's own evidence can only tighten this, and is costly while the gallery grows.
        loosest = Evidence(self.space, "means", self.policy, [], Pairing(), subjects).thresholds()
        if round(self._least_distance(face, list(others.values())), 4) <= loosest.distance:
            other = self.judge(face, others, scoring, subjects)
            if (nearest := other.candidates[0]).distance <= min(other.thresholds.distance, to_own):
                return Conflict("other_subject", nearest.template_id)
        if own and to_own > self.space.tables["means"].clearly_other:
            return Conflict("not_this_subject", own_id)
        return None

    def thresholds_in_force(self) -> ThresholdsInForce:
        measure, subjects = measure_of(self.space.default_method), len(self.index)
        still = self._evidence(measure, False, Pairing(0), subjects)
        clip = self._evidence(measure, True, Pairing(2), subjects)
        note = (
            "The rate is measured on photos. For camera footage it is extrapolated."
            if clip.may_match
            else "This model gives no match until the gallery is calibrated."
        )
        missed = still.table.miss_rate(still.thresholds().distance)
        return ThresholdsInForce(
            still=still.thresholds(),
            clip=clip.thresholds(),
            expected_miss_rate=None if self.space.borrowed_tables else missed,
            subjects=subjects,
            rests_on=clip.strictest(),
            calibrated=clip.may_match,
            note=note,
        )

    def calibrate(
        self, probes: Sequence[calibration.Labelled]
    ) -> tuple[dict[str, Any], calibration.CalibrationReport]:
        def search(fit: dict[str, Any], face: ObservedFace, without: int | None) -> Verdict:
            fitted = replace(self, policy=replace(self.policy, site_fit=fit))
            return fitted.search(face, Scoring(self.space.default_method), without)

        return calibration.calibrate(probes, self.cohort, self.load, self.index.sample(), search)

    def judge(
        self,
        face: ObservedFace,
        templates: Mapping[int, Template],
        scoring: Scoring,
        subjects: int,
    ) -> Verdict:
        """Among these templates, which stand for a gallery of so many subjects."""
        measure, averaged = measure_of(scoring.method), len(face.views) > 1
        if not (face.usable and templates):
            thresholds = self._evidence(measure, averaged, Pairing(averaged), subjects).thresholds()
            decision: Literal["unknown", "unusable"] = "unknown" if face.usable else "unusable"
            return Verdict(decision, thresholds, face.best.quality.reason)

        ids, lineup = list(templates), list(templates.values())
        features = face.features
        distances = Lineup(self.cohort, lineup, measure).distances(features, face.qualities)
        overall = distances.overall
        quality = float(face.qualities.mean())

        @cache
        def evidence_for(place: int) -> Evidence:
            template = lineup[place]
            pairing = Pairing(averaged + (template.samples > 1), max(quality, template.quality))
            return self._evidence(measure, averaged, pairing, subjects)

        if scoring.method == "gmm":
            mixtures = [template.mixture for template in lineup if template.mixture]
            distances = by_density(distances, features, mixtures)
        nearest = evidence_for(int(overall.argmin()))
        shares = confidences(distances, nearest.table.weights, scoring.weighting, nearest.nobody())
        ranking = np.lexsort((np.array(ids), overall, -shares))[: max(scoring.top_k, 1)]
        candidates = [
            Candidate(ids[place], round(float(overall[place]), 4), round(float(shares[place]), 4))
            for place in ranking
        ]
        evidence = evidence_for(int(ranking[0]))
        thresholds = evidence.thresholds(face.rate_share, quality)
        verdict = decide(candidates[0], thresholds, evidence.may_match)
        raw_distance = round(float(distances.raw[ranking[0]]), 4)
        return replace(verdict, raw_distance=raw_distance, candidates=candidates[: scoring.top_k])

    def _shortlisted(
        self, face: ObservedFace, scoring: Scoring, without: int | None
    ) -> Mapping[int, Template]:
        if not face.usable:
            return {}
        features = face.features
        queries = self.space.mean(features)[None] if scoring.method == "average" else features
        ids = self.index.shortlist(queries, max(_SHORTLIST, scoring.top_k + 1))
        return self.load([id_ for id_ in ids if id_ != without]) if ids else {}

    def _least_distance(self, face: ObservedFace, templates: Sequence[Template]) -> float:
        if not templates:
            return np.inf
        return float(Lineup(self.cohort, templates, "means").overall([face]).min())

    def _evidence(
        self, measure: Measure, averaged_probe: bool, pairing: Pairing, subjects: int
    ) -> Evidence:
        likeness = self.index.likeness[measure, averaged_probe and measure == "means"]
        own = likeness.strangers(self.index.sample(), self.cohort, self.load)
        return Evidence(self.space, measure, self.policy, own, pairing, subjects)


def _require_mixtures(lacking: list[int]) -> None:
    if lacking:
        raise InvalidInput(
            "too_few_samples",
            f"The gmm method needs at least {LEAST_FOR_MIXTURE} samples of each subject, and "
            f"{len(lacking)} of them have fewer. Enrol more clips, use a gallery with `augment` "
            "(which counts each sample nine times), or use knn.",
        )
