from functools import partial
from typing import Annotated

from fastapi import Header, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from app.api.guard import allow, bearer_secret, guarded_router
from app.api.parameters import Acting, Paging, Service, binary
from app.service import keys
from app.service.actor import Actor
from app.service.events import streaming
from app.service.schemas.common import GalleryName, Input, Page, Text
from app.service.schemas.events import Event, EventDecision
from app.store.events import Filter

router = guarded_router("events", "/v1/events")
REVIEWERS = allow("review")
LAST_POSITION = 2**62


class EventFilters(Input):
    gallery: list[GalleryName] = Field(default_factory=list, max_length=100)
    """May be repeated, as may `decision` and `source`."""
    decision: list[EventDecision] = Field(default_factory=list, max_length=3)
    source: list[Text] = Field(default_factory=list, max_length=100)

    def allowed_to(self, actor: Actor) -> Filter:
        return streaming.filter_for(actor, self.gallery, self.decision, self.source)


class EventQuery(EventFilters, Paging):
    pass


class StreamQuery(EventFilters):
    after: int | None = Field(None, ge=0, le=LAST_POSITION)
    """The position to resume from; 0 gives all that is kept. `Last-Event-ID` goes before it."""


@router.get("", openapi_extra=REVIEWERS)
def list_events(
    query: Annotated[EventQuery, Query()], limen: Service, actor: Acting
) -> Page[Event]:
    """Newest first, from the key's galleries."""
    return streaming.page(limen, query.slice, query.allowed_to(actor))


@router.get(
    "/stream",
    response_class=Response,
    responses=binary("text/event-stream"),
    openapi_extra=REVIEWERS,
)
async def stream_events(
    request: Request,
    query: Annotated[StreamQuery, Query()],
    limen: Service,
    actor: Acting,
    last_event_id: Annotated[
        int | None, Header(alias="Last-Event-ID", ge=0, le=LAST_POSITION)
    ] = None,
) -> Response:
    """Server-sent events, without end. Each has an `Event` as `data`, and its position as `id`."""
    messages = await streaming.open_stream(
        limen,
        request.app.state.feed,
        query.after if last_event_id is None else last_event_id,
        query.allowed_to(actor),
        partial(keys.authenticate, limen, bearer_secret(request), None),
    )
    unbuffered = {"X-Accel-Buffering": "no"}
    return StreamingResponse(messages, headers=unbuffered, media_type="text/event-stream")
