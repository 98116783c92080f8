from datetime import datetime
from typing import Literal, Self

from app.service.schemas.common import FaceBox, Input, Output, SubjectRef
from app.service.schemas.identification import Thresholds, Track
from app.store.paging import Record

KeptDecision = Literal["match", "possible"]
Judgement = Literal["confirmed", "rejected"]
ReviewState = Literal["pending", "confirmed", "rejected"]


class NewReview(Input):
    verdict: Judgement


class Review(Output):
    key_id: str
    verdict: Judgement
    at: datetime


class Evidence(Output):
    distance: float
    confidence: float
    thresholds: Thresholds
    box: FaceBox
    time_s: float
    track: Track


class NearestSubject(SubjectRef):
    thumbnail_sample_id: str | None


class Sighting(Evidence):
    id: str
    gallery: str
    identification_id: str
    decision: KeptDecision
    subject: SubjectRef | None
    """Set for a `match` that is not rejected, and for a confirmed `possible`."""
    candidate: NearestSubject
    """Whom the face was nearest to, and so whom a review is about."""
    quality: float
    source: str | None
    reference: str | None
    seen_at: datetime
    """`captured_at` plus the time in the clip; without `captured_at`, the time of the search."""
    created_at: datetime
    review: ReviewState
    reviews: list[Review]
    has_image: bool
    sample_id: str | None
    """Set once the face has been added to the subject's samples."""

    @classmethod
    def of(cls, row: Record, gallery: str) -> Self:
        nearest = {**row, "id": row["subject_id"]}
        named = row["review"] == "confirmed" or (
            row["decision"] == "match" and row["review"] == "pending"
        )
        people = {"subject": nearest if named else None, "candidate": nearest}
        return cls.model_validate({**row, **row["evidence"], **people, "gallery": gallery})
