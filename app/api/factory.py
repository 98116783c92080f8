"""Builds the web application. To add a feature's routes, add its router to `ROUTERS`."""

import asyncio
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version

import anyio.to_thread
from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app.api import problems
from app.api.admission import Admission
from app.api.description import describe
from app.api.envelope import Envelope
from app.api.routes import (
    access,
    cameras,
    deepstack,
    enrolment,
    events,
    galleries,
    jobs,
    operations,
    search,
    sightings,
    subjects,
    webhooks,
)
from app.console import mount
from app.service import background
from app.service.cameras.supervisor import Supervisor
from app.service.context import Limen
from app.service.events import tasks
from app.service.events.feed import Feed
from app.service.loop import Loop

ROUTERS = (
    search.router,
    enrolment.router,
    galleries.router,
    subjects.router,
    sightings.router,
    jobs.router,
    cameras.router,
    events.router,
    webhooks.router,
    access.router,
    operations.router,
    operations.probes,
)
THREADS_FOR_LIGHT_REQUESTS = 24


def create_app(limen: Limen) -> FastAPI:
    app = bare_app()
    if limen.settings.deepstack_gallery:
        app.include_router(deepstack.make_router())
    app.state.limen = limen
    app.state.admission = Admission(limen)
    app.state.cameras = Supervisor(limen)
    app.state.feed = Feed(limen)
    return app


def bare_app() -> FastAPI:
    """With no service behind it, which is enough to describe the API."""
    app = FastAPIOffline(
        title="Limen",
        summary="Which of the people that you enrolled, if any, are in this image or clip?",
        version=version("limen"),
        redoc_url=None,
        lifespan=_lifespan,
        generate_unique_id_function=lambda route: route.name,
        swagger_ui_parameters={"validatorUrl": None},
        # FastAPI's own traces would carry requests' paths and error messages.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    for router in ROUTERS:
        app.include_router(router)
    problems.install(app)
    mount.install(app)
    app.add_middleware(Envelope)
    app.openapi = partial(describe, app)  # type: ignore[method-assign]
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    # Each admitted upload may block a thread while it waits for a worker.
    threads = app.state.admission.capacity + THREADS_FOR_LIGHT_REQUESTS
    anyio.to_thread.current_default_thread_limiter().total_tokens = threads
    limen, feed = app.state.limen, app.state.feed
    _on_stop_signal(feed.close)
    loops = [*background.loops(limen), Loop(app.state.cameras.watch_cameras, background.RETRY_S)]
    with background.running(limen, loops):
        async with tasks.running(limen, feed):
            yield


def _on_stop_signal(callback: Callable[[], None]) -> None:
    """Uvicorn ends the lifespan after the last reply, and an event stream has no end."""
    loop = asyncio.get_running_loop()

    def handle(before: Callable[..., object], *arguments: object) -> None:
        loop.call_soon_threadsafe(callback)
        before(*arguments)

    for stop in (signal.SIGINT, signal.SIGTERM):
        if callable(before := signal.getsignal(stop)):
            signal.signal(stop, partial(handle, before))
