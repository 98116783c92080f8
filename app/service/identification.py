"""Identification and verification: observe, judge, record."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass

from sqlalchemy import exc

from app.errors import Conflict, InvalidInput
from app.faces.observed import ObservedFace
from app.matching.decision import Claim, lost_claims
from app.matching.scoring import Scoring, Verdict
from app.matching.space import Space
from app.media.info import MediaInfo
from app.service import worker
from app.service.actor import Actor
from app.service.context import Limen
from app.service.indexes import Snapshot
from app.service.picking import Pick, one_face
from app.service.rebuilding import open_gallery
from app.service.recording import JudgedFace, record_identification
from app.service.retries import Attempt
from app.service.schemas.identification import (
    Face,
    Identification,
    Search,
    SearchOptions,
    Verification,
)
from app.service.uploads import Upload, joint_sha256
from app.store import subjects, templates
from app.store.galleries import GalleryRow
from app.store.schema import new_id

FACES_A_BATCH = 16

Judge = Callable[[Snapshot, Sequence[ObservedFace], Scoring], list[JudgedFace]]


@dataclass(frozen=True)
class SearchRequest:
    gallery: str
    uploads: Sequence[Upload]
    options: SearchOptions
    idempotency_key: str | None = None


def identify(limen: Limen, actor: Actor, request: SearchRequest) -> Identification:
    def among_all(
        snapshot: Snapshot, faces: Sequence[ObservedFace], scoring: Scoring
    ) -> list[JudgedFace]:
        return judge(snapshot, faces, scoring, paths=request.options.paths)

    return _search(limen, actor, request, among_all, "identify")


def verify(
    limen: Limen, actor: Actor, request: SearchRequest, subject_id: str, pick: Pick
) -> Verification:
    def against_one(
        snapshot: Snapshot, faces: Sequence[ObservedFace], scoring: Scoring
    ) -> list[JudgedFace]:
        subjects.get(snapshot.connection, snapshot.gallery.id, subject_id)
        template = templates.of_subject(snapshot.connection, subject_id, snapshot.gallery.model)
        if template is None:
            raise Conflict("subject_not_enrolled", "The subject is disabled, or has no samples.")
        face = one_face(faces, pick)
        verdict = snapshot.matcher.verify(face, template["id"], scoring)
        return with_names(snapshot, [face], [verdict], request.options.paths)

    found = _search(limen, actor, request, against_one, "verify", subject_id, pick)
    [face] = found.faces
    return Verification(**vars(found), verified=face.decision == "match", face=face)


def judge(
    snapshot: Snapshot, faces: Sequence[ObservedFace], scoring: Scoring, *, paths: bool = False
) -> list[JudgedFace]:
    verdicts = snapshot.matcher.identify(faces, scoring) if faces else []
    return with_names(snapshot, faces, verdicts, paths)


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


def _search(
    limen: Limen, actor: Actor, request: SearchRequest, judge: Judge, action: str, *aim: object
) -> Identification:
    gallery, space = open_gallery(limen, request.gallery)
    options, sha256 = request.options, joint_sha256(request.uploads)
    scoring = scoring_for(space, options)
    attempt = None
    if request.idempotency_key:
        attempt = Attempt.of(actor, request.idempotency_key, options, gallery.id, sha256, *aim)
        if earlier := attempt.first_answer(limen):
            return earlier

    stage = limen.metrics.stage_seconds.labels
    judged: list[JudgedFace] = []
    claims: list[Claim] = []
    with closing(_batches(limen, request, gallery, whole=action == "verify")) as batches:
        for media, faces in batches:  # noqa: B007
            with stage("match").time(), limen.indexes.snapshot(gallery, space) as snapshot:
                gallery, batch = snapshot.gallery, judge(snapshot, faces, scoring)
            judged += batch
            if action == "identify":
                claims += map(_claim, batch, faces)
    for place in lost_claims(claims):
        judged[place].face.decision, judged[place].face.subject = "possible", None
    judged.sort(key=lambda one: (one.face.track.start_s, -one.face.box.width * one.face.box.height))
    search = search_of(gallery, options, scoring, media)
    answer = Identification(**vars(search), faces=[one.face for one in judged])
    try:
        with stage("record").time(), limen.database.write(flush=False) as connection:
            record_identification(limen, connection, actor, gallery, search, judged, sha256, action)
            if attempt:
                attempt.remember(connection, answer)
    except exc.IntegrityError:
        # The first try ended while this one ran.
        if attempt and (earlier := attempt.first_answer(limen)):
            return earlier
        raise
    return answer


def _batches(
    limen: Limen, request: SearchRequest, gallery: GalleryRow, whole: bool
) -> Generator[tuple[MediaInfo, list[ObservedFace]], None, None]:
    """The faces as their tracks end, so that a long clip's features are never all held at once."""
    files = [upload.content for upload in request.uploads]
    task = files, gallery.probe_recipe, request.options.pipeline_options()
    faces: list[ObservedFace] = []
    with (
        limen.metrics.stage_seconds.labels("observe").time(),
        closing(limen.workers.stream(worker.follow, *task, cancel=None)) as reports,
    ):
        for report in reports:
            if isinstance(report, MediaInfo):
                media = report
            elif isinstance(report, ObservedFace):
                faces.append(report)
            if len(faces) == FACES_A_BATCH and not whole:
                yield media, faces
                faces = []
    yield media, faces


def _claim(judged: JudgedFace, observed: ObservedFace) -> Claim:
    face = judged.face
    return face.subject and face.subject.id, face.distance, observed.path


def with_names(
    snapshot: Snapshot, faces: Sequence[ObservedFace], verdicts: Sequence[Verdict], paths: bool
) -> list[JudgedFace]:
    ids = {candidate.template_id for verdict in verdicts for candidate in verdict.candidates}
    owners = templates.owners(snapshot.connection, snapshot.gallery.id, list(ids)) if ids else {}
    judged = []
    for face, verdict in zip(faces, verdicts, strict=True):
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
        judged.append(JudgedFace(named, face.best.crop))
    return judged
