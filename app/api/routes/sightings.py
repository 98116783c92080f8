from typing import Annotated

from fastapi import Query, Response

from app.api.guard import allow, guarded_router
from app.api.parameters import Acting, Paging, Service, attachment, binary, jpeg
from app.service import exports, sightings
from app.service.schemas.common import GalleryName, Input, Moment, OpaqueId, Page, Text
from app.service.schemas.sightings import KeptDecision, NewReview, ReviewState, Sighting

router = guarded_router("sightings", "/v1/galleries/{gallery}")
REVIEWERS = allow("review")


class SightingFilters(Input):
    subject_id: OpaqueId | None = None
    source: Text | None = None
    reference: Text | None = None
    decision: KeptDecision | None = None
    review: ReviewState | None = None
    since: Moment | None = None
    """On `seen_at`, as is `until`."""
    until: Moment | None = None


class SightingQuery(SightingFilters, Paging):
    pass


@router.get("/sightings", openapi_extra=REVIEWERS)
def list_sightings(
    gallery: GalleryName, query: Annotated[SightingQuery, Query()], limen: Service
) -> Page[Sighting]:
    """Newest first."""
    return sightings.page(limen, gallery, query.slice, **query.filters)


@router.get(
    "/sightings.csv", response_class=Response, responses=binary("text/csv"), openapi_extra=REVIEWERS
)
def export_sightings(
    gallery: GalleryName, query: Annotated[SightingFilters, Query()], limen: Service, actor: Acting
) -> Response:
    text = exports.sightings_csv(limen, actor, gallery, **query.model_dump())
    return attachment(f"{gallery}-sightings.csv", text, "text/csv")


@router.get("/sightings/{sighting_id}", openapi_extra=REVIEWERS)
def get_sighting(gallery: GalleryName, sighting_id: OpaqueId, limen: Service) -> Sighting:
    return sightings.get(limen, gallery, sighting_id)


@router.get(
    "/sightings/{sighting_id}/image",
    response_class=Response,
    responses=binary("image/jpeg"),
    openapi_extra=REVIEWERS,
)
def get_sighting_image(gallery: GalleryName, sighting_id: OpaqueId, limen: Service) -> Response:
    return jpeg(sightings.crop(limen, gallery, sighting_id).jpeg)


@router.post("/sightings/{sighting_id}/review", openapi_extra=REVIEWERS)
def review_sighting(
    gallery: GalleryName, sighting_id: OpaqueId, review: NewReview, limen: Service, actor: Acting
) -> Sighting:
    """Confirming takes `reviews_required` different keys. A rejection deletes the image."""
    return sightings.review(limen, actor, gallery, sighting_id, review.verdict)


@router.post("/sightings/{sighting_id}/enrol", openapi_extra=REVIEWERS)
def enrol_sighting(
    gallery: GalleryName, sighting_id: OpaqueId, limen: Service, actor: Acting
) -> Sighting:
    """Adds a confirmed sighting's face to its subject's samples."""
    return sightings.add_to_samples(limen, actor, gallery, sighting_id)
