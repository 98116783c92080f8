from datetime import datetime
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from app.addresses import check_url, is_forbidden_target
from app.service.schemas.common import (
    Changes,
    FaceBox,
    GalleryName,
    Input,
    Output,
    SubjectRef,
    Text,
)
from app.store.paging import Record

EventDecision = Literal["match", "possible", "unknown"]
DeliveryState = Literal["pending", "delivered", "failed"]


class FaceSeen(Output):
    id: str
    """The face's id, and its sighting's. A correction has the same one."""
    revision: int = Field(examples=[1])
    """1, and one more with each correction."""
    decision: EventDecision
    subject: SubjectRef | None
    """Set for `match` alone."""
    gallery: str = Field(examples=["staff"])
    source: str | None = Field(examples=["front-door"])
    """The camera's name, or the request's `source`."""
    camera_id: str | None
    reference: str | None
    identification_id: str
    """The id of the search, and of its entry in the audit log."""
    seen_at: datetime
    distance: float | None
    confidence: float | None
    quality: float
    box: FaceBox
    time_s: float
    """Of the best view: from the clip's start, or from when the camera was connected."""


class Event(Output):
    type: Literal["face.match", "face.possible", "face.unknown"]
    timestamp: datetime
    position: int
    """Rises with each event. It is the `id` in the event stream."""
    data: FaceSeen

    @classmethod
    def of(cls, row: Record) -> Self:
        subject = {**row, "id": row["subject_id"]} if row["decision"] == "match" else None
        data = {**row, **row["facts"], "id": row["face_id"], "subject": subject}
        head = {"type": f"face.{row['decision']}", "timestamp": row["created_at"]}
        return cls.model_validate({**head, "position": row["position"], "data": data})


def _target(text: str) -> str:
    url = check_url(text, ("http", "https"))
    if is_forbidden_target(urlsplit(url).hostname or ""):
        raise ValueError("must not be a link-local, multicast or cloud metadata address")
    return url


TargetUrl = Annotated[str, Field(max_length=2000), AfterValidator(_target)]
Decisions = Annotated[list[EventDecision], Field(min_length=1, max_length=3)]
Sources = Annotated[list[Text], Field(min_length=1, max_length=1000)]
Galleries = Annotated[list[GalleryName], Field(min_length=1, max_length=1000)]


class NewWebhook(Input):
    url: TargetUrl
    name: Text | None = Field(None, examples=["door controller"])
    decisions: Decisions | None = None
    """Null lets all through, as it does for `sources` and `galleries`."""
    sources: Sources | None = None
    galleries: Galleries | None = None
    enabled: bool = True


class WebhookChanges(Changes):
    url: TargetUrl | None = None
    """Sending back the masked URL of a reply changes nothing."""
    name: Text | None = None
    decisions: Decisions | None = None
    sources: Sources | None = None
    galleries: Galleries | None = None
    enabled: bool | None = None


class Webhook(Output):
    id: str
    url: str = Field(examples=["https://receiver.example/limen"])
    """With passwords and the query masked."""
    name: str | None
    decisions: list[EventDecision] | None
    sources: list[str] | None
    galleries: list[str] | None
    enabled: bool
    """A receiver that answers 410 turns this off."""
    created_at: datetime


class IssuedWebhook(Webhook):
    secret: str
    """For checking signatures. Shown only this once."""


class CallResult(Output):
    delivered: bool
    status: int | None
    """The receiver's HTTP status, if it answered."""
    error: str | None


class Delivery(Output):
    id: str
    """Sent as `webhook-id`."""
    state: DeliveryState
    face_id: str
    decision: EventDecision
    source: str | None
    created_at: datetime
    attempts: int
    attempted_at: datetime | None
    """Of the last attempt, as are `status` and `error`."""
    status: int | None
    error: str | None
    due_at: datetime | None
    """While `pending`, no attempt is made before this."""
