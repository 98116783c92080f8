"""From observed faces to named ones, alike for requests, jobs and cameras."""

from collections.abc import Sequence

from app.errors import InvalidInput
from app.faces.observed import ObservedFace
from app.matching.decision import lost_claims
from app.matching.scoring import Scoring, Verdict
from app.matching.space import Space
from app.media.info import MediaInfo
from app.service.indexes import Snapshot
from app.service.recording import JudgedFace
from app.service.schemas.identification import Face, Search, SearchOptions
from app.store import templates
from app.store.galleries import GalleryRow
from app.store.schema import new_id


def scoring_for(space: Space, options: SearchOptions) -> Scoring:
    method = options.method or space.default_method
    if method not in space.methods:
        raise InvalidInput(
            "unknown_method",
            f"With `{space.name}`, `method` is one of: {', '.join(space.methods)}.",
        )
    return Scoring(method, options.weighting, options.top_k)


def search_of(
    gallery: GalleryRow, options: SearchOptions, scoring: Scoring, media: MediaInfo
) -> Search:
    """A new search's id, and the options in force."""
    facts = {"id": new_id(), "gallery": gallery.name, "descriptor": gallery.descriptor}
    return Search.model_validate(vars(options) | facts | {"method": scoring.method, "media": media})


def among_all(
    snapshot: Snapshot, face: ObservedFace, scoring: Scoring, paths: bool = False
) -> JudgedFace:
    return with_names(snapshot, face, snapshot.matcher.identify(face, scoring), paths)


def with_names(snapshot: Snapshot, face: ObservedFace, verdict: Verdict, paths: bool) -> JudgedFace:
    ids = [candidate.template_id for candidate in verdict.candidates]
    owners = templates.owners(snapshot.connection, snapshot.gallery.id, ids) if ids else {}
    named = Face.of(
        face,
        paths=paths,
        id=new_id(),
        decision=verdict.decision,
        reason=verdict.reason,
        subject=None if verdict.template_id is None else dict(owners[verdict.template_id]),
        distance=verdict.distance,
        raw_distance=verdict.raw_distance,
        confidence=verdict.confidence,
        thresholds=verdict.thresholds,
        candidates=[
            vars(candidate) | {"subject": dict(owners[candidate.template_id])}
            for candidate in verdict.candidates
        ],
    )
    return JudgedFace.of(named, face)


def name_each_subject_once(judged: Sequence[JudgedFace]) -> None:
    """Of faces that were in view together, only the nearest keeps a subject's name."""
    claims = [
        (one.face.subject and one.face.subject.id, one.face.distance, one.path) for one in judged
    ]
    for place in lost_claims(claims):
        judged[place].face.decision, judged[place].face.subject = "possible", None
