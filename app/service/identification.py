"""Identification and verification: observe, judge, record."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass

from sqlalchemy import exc

from app.errors import Conflict
from app.matching.scoring import Scoring
from app.matching.space import Space
from app.media.info import MediaInfo
from app.options import Observation
from app.service import judging, worker
from app.service.actor import Actor
from app.service.context import Limen
from app.service.picking import Pick, one_face
from app.service.rebuilding import open_gallery
from app.service.recording import JudgedFace, record_identification
from app.service.retries import Attempt
from app.service.schemas.identification import Identification, SearchOptions, Verification
from app.service.uploads import Upload, joint_sha256
from app.store import subjects, templates
from app.store.galleries import GalleryRow

Found = tuple[GalleryRow, MediaInfo, list[JudgedFace]]
"""With the gallery as it was when the faces were judged."""


@dataclass(frozen=True)
class SearchRequest:
    gallery: str
    uploads: Sequence[Upload]
    options: SearchOptions
    idempotency_key: str | None = None


def identify(limen: Limen, actor: Actor, request: SearchRequest) -> Identification:
    def among_all(gallery: GalleryRow, space: Space, scoring: Scoring) -> Found:
        files = [upload.content for upload in request.uploads]
        task = files, gallery.probe_recipe, request.options.pipeline_options()
        found: list[tuple[tuple[float, float], JudgedFace]] = []

        def judge(seen: Observation) -> GalleryRow:
            with limen.metrics.stage("match"), limen.indexes.snapshot(gallery, space) as now:
                for face in seen.faces:
                    one = judging.among_all(now, face, scoring, request.options.paths)
                    found.append((face.order, one))
            return now.gallery

        with closing(limen.workers.stream(worker.observe_in_batches, *task)) as batches:
            # One behind, so that the worker is free before the last batch is judged.
            last = next(batches)
            for following in batches:
                judge(last)
                last = following
        latest = judge(last)
        judged = [one for _, one in sorted(found, key=lambda pair: pair[0])]
        judging.name_each_subject_once(judged)
        return latest, last.media, judged

    return _search(limen, actor, request, among_all, "identify")


def verify(
    limen: Limen, actor: Actor, request: SearchRequest, subject_id: str, pick: Pick
) -> Verification:
    def against_one(gallery: GalleryRow, space: Space, scoring: Scoring) -> Found:
        options = request.options
        seen = limen.observe(request.uploads, gallery.probe_recipe, options.pipeline_options())
        with limen.metrics.stage("match"), limen.indexes.snapshot(gallery, space) as now:
            subjects.get(now.connection, gallery.id, subject_id)
            template = templates.of_subject(now.connection, subject_id, gallery.model)
            if template is None:
                detail = "The subject is disabled, or has no samples."
                raise Conflict("subject_not_enrolled", detail)
            face = one_face(seen.faces, pick)
            verdict = now.matcher.verify(face, template["id"], scoring)
            return now.gallery, seen.media, [judging.with_names(now, face, verdict, options.paths)]

    found = _search(limen, actor, request, against_one, "verify", subject_id, pick)
    [face] = found.faces
    return Verification(**vars(found), verified=face.decision == "match", face=face)


def _search(
    limen: Limen,
    actor: Actor,
    request: SearchRequest,
    find: Callable[[GalleryRow, Space, Scoring], Found],
    action: str,
    *aim: object,
) -> Identification:
    gallery, space = open_gallery(limen, request.gallery)
    options, sha256 = request.options, joint_sha256(request.uploads)
    scoring = judging.scoring_for(space, options)
    attempt = None
    if request.idempotency_key:
        attempt = Attempt.of(actor, request.idempotency_key, options, gallery.id, sha256, *aim)
        if earlier := attempt.first_answer(limen):
            return earlier

    gallery, media, judged = find(gallery, space, scoring)
    search = judging.search_of(gallery, options, scoring, media)
    answer = Identification(**vars(search), faces=[one.face for one in judged])
    try:
        with limen.metrics.stage("record"), limen.database.write(flush=False) as connection:
            record_identification(limen, connection, actor, gallery, search, judged, sha256, action)
            if attempt:
                attempt.remember(connection, answer)
    except exc.IntegrityError:
        # The first try ended while this one ran.
        if attempt and (earlier := attempt.first_answer(limen)):
            return earlier
        raise
    return answer
