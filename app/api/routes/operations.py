from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from sqlalchemy import select

from app.api.description import problem_response
from app.api.guard import EVERY_ROLE, allow, guarded_router
from app.api.parameters import Acting, Service, binary
from app.errors import Unavailable
from app.service import galleries, housekeeping
from app.service.schemas.common import GalleryName, Input, Output
from app.service.schemas.galleries import FalseMatchRate, ServiceInfo, ThresholdsInForce

router = guarded_router("operations", prefix="")
probes = APIRouter(tags=["operations"])

RETENTION_SETTINGS = {
    "sighting_retention_days",
    "possible_crop_hours",
    "audit_retention_days",
    "event_retention_hours",
    "job_retention_days",
    "purge_after_minutes",
}


class Health(Output):
    status: Literal["ok"] = "ok"


class RateQuery(Input):
    max_false_match_rate: FalseMatchRate


@probes.get("/healthz")
async def check_health() -> Health:
    """The process is alive."""
    return Health()


@probes.get("/readyz", responses={503: problem_response("Not able to search yet.")})
def check_readiness(limen: Service) -> Health:
    """The indexes are loaded and the database answers."""
    if not limen.ready.is_set():
        raise Unavailable("starting", "The galleries are still being loaded.")
    with limen.database.read() as connection:
        connection.execute(select(1))
    return Health()


@router.get("/v1/info", openapi_extra=allow(*EVERY_ROLE))
def get_info(request: Request, limen: Service) -> ServiceInfo:
    """What this service offers, and its limits."""
    settings = limen.settings
    return ServiceInfo(
        version=request.app.version,
        detector=limen.catalog.detector,
        default_descriptor=limen.default_descriptor,
        gallery_descriptors=limen.catalog.gallery_descriptors,
        comparable_descriptors=limen.catalog.comparable_descriptors,
        limits={name: value for name, value in settings if name.startswith("max_")},
        retention=settings.model_dump(include=RETENTION_SETTINGS),
    )


@router.get("/v1/galleries/{gallery}/thresholds", openapi_extra=allow(*EVERY_ROLE))
def preview_thresholds(
    gallery: GalleryName, query: Annotated[RateQuery, Query()], limen: Service
) -> ThresholdsInForce:
    """The thresholds and the miss rate that the gallery would have at a rate. Nothing changes."""
    return galleries.preview_thresholds(limen, gallery, query.max_false_match_rate)


@router.post("/v1/purge", status_code=204, openapi_extra=allow(whole_site=True))
def purge(limen: Service, actor: Acting) -> None:
    """Removes the last bytes of erased data from SQLite's files now."""
    housekeeping.purge(limen, actor)


@router.get(
    "/metrics",
    response_class=Response,
    responses=binary("text/plain"),
    openapi_extra=allow(*EVERY_ROLE),
)
async def get_metrics(limen: Service) -> Response:
    """For Prometheus."""
    return Response(generate_latest(limen.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
