"""Events for a key: as a list, and as server-sent events."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence

from app.errors import LimenError, Unavailable
from app.service.actor import Actor
from app.service.context import Limen
from app.service.events.feed import Feed, read
from app.service.schemas.common import Page
from app.service.schemas.events import Event
from app.store import events
from app.store.events import Filter
from app.store.paging import Slice

KEEP_ALIVE_S = 15
RECONNECT_MS = 1000


def filter_for(
    actor: Actor, galleries: Sequence[str], decisions: Sequence[str], sources: Sequence[str]
) -> Filter:
    for name in galleries:
        actor.require_gallery(name)
    return Filter(galleries or actor.galleries, decisions or None, sources or None)


def page(limen: Limen, wanted: Slice, only: Filter) -> Page[Event]:
    with limen.database.read() as connection:
        rows, cursor = events.page(connection, wanted, only)
    return Page[Event](items=[Event.of(row) for row in rows], next=cursor)


async def open_stream(
    limen: Limen, feed: Feed, after: int | None, wanted: Filter, check_key: Callable[[], object]
) -> AsyncIterator[str]:
    """Without `after`, it starts now. It ends when `check_key` raises, or the service stops."""

    def head() -> int:
        with limen.database.read() as connection:
            return events.mark(connection, events.HEAD) or 0

    def batch(position: int) -> tuple[str, int]:
        check_key()
        found, reached = read(limen, position, wanted)
        # In ASCII, since some clients take U+2028 in a name for the end of a line.
        return "".join(
            f"id: {e.position}\ndata: {e.model_dump_json(ensure_ascii=True)}\n\n" for e in found
        ), reached

    async def messages(position: int) -> AsyncIterator[str]:
        feed.streams += 1
        try:
            # An id without data is no event, and lets a client resume before its first one.
            yield f"retry: {RECONNECT_MS}\nid: {position}\n\n"
            spoke_at = time.monotonic()
            while not feed.closed:
                text, position = await asyncio.to_thread(batch, position)
                if text or time.monotonic() - spoke_at >= KEEP_ALIVE_S:
                    yield text or f"id: {position}\n\n"
                    spoke_at = time.monotonic()
                await feed.wait_past(position, spoke_at + KEEP_ALIVE_S - time.monotonic())
        except LimenError:
            return  # the client connects again, and is then told why
        finally:
            feed.streams -= 1

    if feed.streams >= (most := limen.settings.max_event_streams):
        raise Unavailable("too_many_streams", f"A process serves at most {most:,} event streams.")
    latest = await asyncio.to_thread(head)
    # A position from the future was given before a backup was restored.
    return messages(latest if after is None else min(after, latest))
