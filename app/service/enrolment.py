"""Turns files into samples: of a subject, or of the cohort."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sqlalchemy import Connection

from app.errors import Conflict, InvalidInput, LimenError, TooLarge, UnsupportedMedia
from app.faces.observed import ObservedFace, View
from app.matching.space import Space
from app.matching.template import Sample, Template, build_template
from app.options import Options
from app.service import subjects as subject_service
from app.service import templating
from app.service.actor import Actor
from app.service.context import Limen
from app.service.indexes import Snapshot
from app.service.picking import Pick, one_usable_face
from app.service.rebuilding import open_gallery
from app.service.schemas.common import SubjectRef
from app.service.schemas.subjects import (
    CohortAddition,
    Enrolment,
    FileError,
    FileResult,
    NewSubject,
    Subject,
)
from app.service.uploads import Upload, joint_sha256
from app.store import erasures, samples, subjects, templates
from app.store.galleries import GalleryRow
from app.store.paging import Record

FAULTS_OF_ONE_FILE = (InvalidInput, UnsupportedMedia, TooLarge)
EVERY_CROP = Options(crops="all")


@dataclass(frozen=True)
class EnrolmentRequest:
    external_id: str
    uploads: Sequence[Upload]
    name: str | None = None
    replace: bool = False
    allow_conflict: bool = False
    pick: Pick = field(default_factory=Pick)


@dataclass
class ReadFile:
    result: FileResult
    sha256: str
    face: ObservedFace | None = None
    """None once the file is refused."""

    @classmethod
    def refused(cls, filename: str, error: LimenError) -> "ReadFile":
        file = cls(FileResult(filename=filename), "")
        file.refuse(error)
        return file

    @property
    def origin(self) -> str:
        return f"{self.sha256}/{self.face.number}" if self.face else self.sha256

    def refuse(self, error: LimenError) -> None:
        self.face = None
        self.result.sample_ids = []
        self.result.error = FileError(code=error.code, detail=error.detail, **error.extra)


def enrol(limen: Limen, actor: Actor, name: str, request: EnrolmentRequest) -> Enrolment:
    if request.pick.given and len(request.uploads) > 1:
        raise InvalidInput("invalid_request", "`box` and `time_s` need a single file.")
    gallery, space = open_gallery(limen, name)
    files = limen.each(partial(read_file, limen, gallery, pick=request.pick), request.uploads)
    act = Act(limen, actor, gallery, space, request, files)
    act.screen()
    _require_some(files)
    with limen.database.write() as connection:
        subject = act.store(connection)
    return Enrolment(subject=Subject(**subject), files=[file.result for file in files])


@dataclass(frozen=True)
class Act:
    """The enrolment of one person from files that have been read: `screen`, then `store`."""

    limen: Limen
    actor: Actor
    gallery: GalleryRow
    space: Space
    request: EnrolmentRequest
    files: Sequence[ReadFile]

    def screen(self) -> bool:
        """Refuses the faces that look like mistakes. False if no file is left."""
        if not self.request.allow_conflict and any(file.face for file in self.files):
            with self.limen.indexes.snapshot(self.gallery, self.space) as snapshot:
                _refuse_conflicts(snapshot, self.space, self.request, self.files)
        usable = any(file.face for file in self.files)
        if not usable and any(refusal.subject for refusal in self._refusals()):
            # The refusal says who a face is, which makes it a search.
            with self.limen.database.write(flush=False) as connection:
                self._log(connection, [], outcome="refused")
        return usable

    def store(self, connection: Connection) -> Record:
        request, space = self.request, self.space
        gallery = templating.lock(connection, self.gallery)
        subject = subjects.with_external_id(connection, gallery.id, request.external_id)
        if subject is None:
            new = NewSubject(external_id=request.external_id, name=request.name)
            subject = subject_service.add(connection, gallery, space, new)
        elif request.replace:
            old = samples.summaries(connection, gallery.id, subject["id"])
            samples.delete(connection, [sample["id"] for sample in old])
            erasures.note(connection)
        added = _store(connection, gallery, subject, self.files)
        new_name = request.name or subject["name"]
        if added or new_name != subject["name"]:
            subject = templating.subject_changed(connection, gallery, space, subject, name=new_name)
        require_room(self.limen, subject["sample_count"])
        self._log(connection, [subject["id"]], samples_added=added)
        return subject

    def _refusals(self) -> list[FileError]:
        return [file.result.error for file in self.files if file.result.error]

    def _log(self, connection: Connection, enrolled: list[str], **details: Any) -> None:
        refusals = self._refusals()
        self.actor.log(
            connection,
            "enrol",
            self.gallery,
            subject_ids=[*enrolled, *(each.subject.id for each in refusals if each.subject)],
            input_sha256=joint_sha256(self.files),
            refused=[refusal.code for refusal in refusals],
            replace=self.request.replace,
            allow_conflict=self.request.allow_conflict,
            **details,
        )


def add_to_cohort(
    limen: Limen, actor: Actor, name: str, uploads: Sequence[Upload]
) -> CohortAddition:
    gallery, _ = open_gallery(limen, name)
    files = limen.each(partial(read_file, limen, gallery, options=Options(max_frames=1)), uploads)
    _require_some(files)
    with limen.database.write() as connection:
        gallery = templating.lock(connection, gallery)
        added = _store(connection, gallery, None, files)
        most = limen.settings.max_cohort_faces
        if len(samples.summaries(connection, gallery.id, None)) > most:
            raise Conflict("cohort_full", f"A cohort holds at most {most:,} faces.")
        templating.cohort_changed(connection, gallery)
        actor.log(
            connection,
            "cohort.add",
            gallery,
            input_sha256=joint_sha256(uploads),
            samples_added=added,
        )
    return CohortAddition(files=[file.result for file in files])


def require_room(limen: Limen, sample_count: int) -> None:
    if sample_count > (most := limen.settings.max_samples_per_subject):
        raise Conflict(
            "too_many_samples",
            f"A subject has at most {most:,} samples. Delete some, or enrol with `replace`.",
        )


def read_file(
    limen: Limen,
    gallery: GalleryRow,
    upload: Upload,
    options: Options = EVERY_CROP,
    pick: Pick | None = None,
) -> ReadFile:
    file = ReadFile(FileResult(filename=upload.filename), upload.sha256)
    try:
        file.face = one_usable_face(limen.observe([upload], gallery.recipe, options).faces, pick)
    except FAULTS_OF_ONE_FILE as error:
        file.refuse(error)
    return file


def _refuse_conflicts(
    snapshot: Snapshot, space: Space, request: EnrolmentRequest, files: Sequence[ReadFile]
) -> None:
    connection, gallery = snapshot.connection, snapshot.gallery
    own_id: int | None = None
    known: list[Sample] = []
    repeats: set[str] = set()
    if subject := subjects.with_external_id(connection, gallery.id, request.external_id):
        stored = templates.of_subject(connection, subject["id"], gallery.model)
        own_id = stored["id"] if stored else None
        if not request.replace:
            owner = (connection, gallery.id, subject["id"])
            known = [Sample(*s) for s in samples.features(*owner, gallery.model, space.dimension)]
            repeats = {sample["origin"] for sample in samples.summaries(*owner)}
    own: Template | None = None
    built_from = 0
    for file in files:
        if file.face is None or file.origin in repeats:
            continue
        # Not after every file, which would make a large request quadratic.
        if len(known) > 1.25 * built_from:
            own, built_from = build_template(space, known), len(known)
        conflict = snapshot.matcher.conflict(file.face, own, own_id)
        if conflict is None:
            known += [Sample(view.features, view.quality.score) for view in file.face.views]
        elif conflict.kind == "other_subject" and conflict.template_id is not None:
            [other] = templates.owners(connection, gallery.id, [conflict.template_id]).values()
            file.refuse(matches_other(SubjectRef(**other)))
        else:
            file.refuse(
                InvalidInput(
                    "not_this_subject",
                    "The face is clearly not that in this subject's other pictures. "
                    "If it is, enrol with `allow_conflict`.",
                )
            )


def matches_other(other: SubjectRef) -> InvalidInput:
    return InvalidInput(
        "matches_other_subject",
        f"The face matches the subject {other.external_id!r}. "
        "If they are different people, enrol with `allow_conflict`.",
        subject=other,
    )


def _require_some(files: Sequence[ReadFile]) -> None:
    errors = [file.result.error for file in files if file.result.error]
    if len(errors) == len(files):
        raise InvalidInput(
            errors[0].code if len({error.code for error in errors}) == 1 else "no_usable_file",
            errors[0].detail if len(files) == 1 else f"None of the {len(files)} files was usable.",
            files=[file.result.model_dump() for file in files],
        )


def _store(
    connection: Connection, gallery: GalleryRow, subject: Record | None, files: Sequence[ReadFile]
) -> int:
    """Gives each file its samples' ids, and counts the new ones. A repeat adds none."""
    by_origin: dict[str, list[str]] = {}
    subject_id = subject["id"] if subject else None
    if subject is None or subject["sample_count"]:
        for sample in samples.summaries(connection, gallery.id, subject_id):
            by_origin.setdefault(sample["origin"], []).append(sample["id"])
    added = 0
    for file in files:
        if file.face is None:
            continue
        if file.origin not in by_origin:
            views: list[View] = file.face.views
            by_origin[file.origin] = samples.insert(
                connection, gallery.id, subject_id, gallery.model, file.origin, views
            )
            added += len(views)
        file.result.sample_ids = by_origin[file.origin]
    return added
