"""Results as they are stored, with no name that would outlive its subject, and as they are read."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from app.service.enrolment import matches_other
from app.service.recording import refresh_names
from app.service.schemas.common import SubjectRef
from app.service.schemas.identification import Face
from app.service.schemas.jobs import JobResult
from app.service.schemas.subjects import FileResult
from app.store import subjects
from app.store.paging import Record


def face_row(face: Face) -> dict[str, Any]:
    body = face.nameless().model_dump(mode="json")
    return {"subject_id": face.about, "person": None, "body": {"face": body}}


def file_row(file: FileResult, person: str | None, subject_id: str | None) -> dict[str, Any]:
    stored = file.model_copy(deep=True)
    if stored.error and stored.error.subject:
        stored.error.subject.drop_names()
        stored.error.detail = "The face matched a subject that has since been erased."
    body = stored.model_dump(mode="json")
    return {"subject_id": subject_id, "person": person, "body": {"file": body}}


def with_names(connection: Connection, rows: Sequence[Record]) -> list[JobResult]:
    results = [
        JobResult(number=row["number"], external_id=row["person"], **row["body"]) for row in rows
    ]
    refresh_names(connection, [result.face for result in results if result.face])
    files = [(row, result) for row, result in zip(rows, results, strict=True) if result.file]
    clashes = [r.file.error for r in results if r.file and r.file.error and r.file.error.subject]
    ids = {row["subject_id"] for row, _ in files if row["subject_id"]}
    ids |= {clash.subject.id for clash in clashes if clash.subject}
    present = {id_: SubjectRef(**row) for id_, row in subjects.hold(connection, ids).items()}
    for row, result in files:
        result.subject = present.get(row["subject_id"])
    for clash in clashes:
        clash.subject = clash.subject and present.get(clash.subject.id)
        if clash.subject:
            clash.detail = matches_other(clash.subject).detail
    return results
