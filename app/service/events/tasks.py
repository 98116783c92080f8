"""The tasks that carry events out. They mostly wait, so they share the event loop."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from app.service.context import Limen
from app.service.events.delivering import Deliverer
from app.service.events.feed import Feed
from app.service.logs import log_failure

PAUSE_S = 2
FINISH_S = 2
"""How long a call under way may take at a stop. One that is cut short is sent again later."""


@asynccontextmanager
async def running(limen: Limen, feed: Feed) -> AsyncIterator[None]:
    steps = [feed.run, Deliverer(limen, feed).run]
    if url := limen.settings.mqtt_url:
        from app.service.events.mqtt import Publisher

        steps.append(Publisher(limen, feed, url.get_secret_value()).run)
    tasks = [asyncio.create_task(_repeat(feed, step)) for step in steps]
    try:
        yield
    finally:
        feed.close()
        await asyncio.wait(tasks, timeout=FINISH_S)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


async def _repeat(feed: Feed, step: Callable[[], Awaitable[None]]) -> None:
    while not feed.closed:
        try:
            await step()
        except Exception as error:
            cause = error.exceptions[0] if isinstance(error, ExceptionGroup) else error
            log_failure(f"{step.__qualname__} failed", cause)
        await feed.wait_past(feed.head, PAUSE_S)
