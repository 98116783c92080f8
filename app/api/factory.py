"""Builds the web application. To add a feature's routes, add its router to `ROUTERS`."""

from collections.abc import AsyncIterator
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
    enrolment,
    galleries,
    jobs,
    operations,
    search,
    sightings,
    subjects,
)
from app.console import mount
from app.service import background
from app.service.context import Limen

ROUTERS = (
    search.router,
    enrolment.router,
    galleries.router,
    subjects.router,
    sightings.router,
    jobs.router,
    access.router,
    operations.router,
    operations.probes,
)
THREADS_FOR_LIGHT_REQUESTS = 24


def create_app(limen: Limen) -> FastAPI:
    app = bare_app()
    app.state.limen = limen
    app.state.admission = Admission(limen)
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
    with background.running(app.state.limen):
        yield
