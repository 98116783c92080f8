"""Work on the event loop that one process at a time may do."""

import asyncio
from collections.abc import Awaitable, Callable

from app.service.context import Limen
from app.store import leases
from app.store.schema import new_id


class Duty:
    def __init__(self, limen: Limen, name: str) -> None:
        self._limen = limen
        self._name = name
        self._holder = new_id()

    async def perform(self, work: Callable[[], Awaitable[None]]) -> None:
        """Runs `work` unless another process has the duty, and cancels it if the duty is lost."""
        if not await asyncio.to_thread(self._take):
            return
        task = asyncio.ensure_future(work())
        try:
            while not task.done():
                await asyncio.wait([task], timeout=self._limen.settings.takeover_s / 4)
                if not (task.done() or await asyncio.to_thread(self._take)):
                    return
            task.result()
        finally:
            task.cancel()
            await asyncio.wait([task])
            await asyncio.to_thread(self._release)

    def _take(self) -> bool:
        with self._limen.database.write(flush=False) as connection:
            return leases.take(
                connection, self._name, self._holder, self._limen.settings.takeover_s
            )

    def _release(self) -> None:
        with self._limen.database.write(flush=False) as connection:
            leases.release(connection, self._name, self._holder)
