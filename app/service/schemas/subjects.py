import json
from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from app.service.schemas.common import (
    Changes,
    FaceBox,
    Input,
    LongText,
    Moment,
    Output,
    SubjectRef,
    Text,
)
from app.store.schema import now

MAX_METADATA_BYTES = 16_384


def _small(metadata: dict[str, Any]) -> dict[str, Any]:
    if len(json.dumps(metadata, allow_nan=False, ensure_ascii=False).encode()) > MAX_METADATA_BYTES:
        raise ValueError(f"must be at most {MAX_METADATA_BYTES} bytes of JSON")
    return metadata


def _to_come(moment: datetime) -> datetime:
    if moment <= now():
        raise ValueError("has passed, which would erase the subject at once")
    return moment


Metadata = Annotated[dict[str, Any], AfterValidator(_small)]
Expiry = Annotated[Moment, AfterValidator(_to_come)]


class NewSubject(Input):
    external_id: Text = Field(examples=["E1042"])
    """Your own key for the person, unique in the gallery."""
    name: Text | None = Field(None, examples=["Ada"])
    """By default, the key."""
    metadata: Metadata = Field(default_factory=dict)
    enabled: bool = True
    """A disabled subject is kept, and never named."""
    legal_basis: LongText | None = None
    expires_at: Expiry | None = None
    """When the subject is erased."""


class SubjectChanges(Changes):
    external_id: Text | None = None
    name: Text | None = Field(None, examples=["Ada Lovelace"])
    metadata: Metadata | None = None
    enabled: bool | None = None
    legal_basis: LongText | None = None
    expires_at: Expiry | None = None


class Subject(SubjectRef):
    metadata: dict[str, Any]
    enabled: bool
    legal_basis: str | None
    expires_at: datetime | None
    sample_count: int
    thumbnail_sample_id: str | None
    """The sample of the best quality."""
    created_at: datetime
    updated_at: datetime


class Sample(Output):
    id: str
    quality: float
    created_at: datetime


class FaceChoice(Output):
    """Pass `box`, and for a clip `time_s`, to pick this face."""

    box: FaceBox
    time_s: float


class FileError(Output):
    code: str = Field(examples=["no_face"])
    detail: str
    faces: list[FaceChoice] | None = None
    """The faces in question, for `several_faces` and `unusable_face`."""
    subject: SubjectRef | None = None
    """Whom the face matches, for `matches_other_subject`."""


class FileResult(Output):
    filename: str
    sample_ids: list[str] = Field(default_factory=list)
    error: FileError | None = None


class Enrolment(Output):
    subject: Subject
    files: list[FileResult]


class CohortAddition(Output):
    files: list[FileResult]
