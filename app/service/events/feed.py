"""Puts committed events in order, owes them to webhooks, and wakes those who read them."""

import asyncio
from contextlib import suppress

from app.service.context import Limen
from app.service.schemas.events import Event
from app.store import events, webhooks
from app.store.events import Filter

POLL_S = 0.1
BATCH = 500


class Feed:
    """For the event loop's thread. Polling serves every replica alike."""

    def __init__(self, limen: Limen) -> None:
        self._limen = limen
        self._moved = asyncio.Event()
        self.head = 0
        """The last position that this process knows of."""
        self.closed = False
        self.streams = 0

    async def run(self) -> None:
        while not self.closed:
            head, behind = await asyncio.to_thread(self._advance)
            if head != self.head:
                self.head = head
                self._wake()
            await asyncio.sleep(0 if behind else POLL_S)

    async def wait_past(self, position: int, timeout_s: float) -> None:
        if self.head <= position and not self.closed:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout_s):
                    await self._moved.wait()

    def close(self) -> None:
        """Ends the open streams."""
        self.closed = True
        self._wake()

    def _wake(self) -> None:
        self._moved.set()
        self._moved = asyncio.Event()

    def _advance(self) -> tuple[int, bool]:
        """The head, and whether more events wait for a position."""
        with self._limen.database.read() as connection:
            if not events.any_unplaced(connection):
                return events.mark(connection, events.HEAD) or 0, False
        with self._limen.database.write(flush=False) as connection:
            before, head = events.place(connection, BATCH)
            for webhook in webhooks.hold_all(connection):
                if webhook["enabled"]:
                    wanted = Filter(webhook["galleries"], webhook["decisions"], webhook["sources"])
                    rows = events.between(connection, before, head, wanted)
                    # Events may have waited for a position while the webhook was made.
                    ids = [row["id"] for row in rows if row["created_at"] >= webhook["created_at"]]
                    webhooks.owe(connection, webhook["id"], ids)
        return head, head - before == BATCH


def read(limen: Limen, after: int, wanted: Filter) -> tuple[list[Event], int]:
    """A batch of the events after a position, and the position that has then been reached."""
    with limen.database.read() as connection:
        head = events.mark(connection, events.HEAD) or 0
        first = events.first_position_after(connection, after)
        reached = head if first is None else min(first - 1 + BATCH, head)
        rows = events.between(connection, after, reached, wanted)
    return [Event.of(row) for row in rows], reached
