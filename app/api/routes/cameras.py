from typing import Annotated

from fastapi import Query, Request, Response

from app.api.guard import allow, guarded_router
from app.api.parameters import Acting, Paging, Service, binary, jpeg
from app.service.cameras import pictures, registry
from app.service.schemas.cameras import Camera, CameraChanges, NewCamera
from app.service.schemas.common import OpaqueId, Page

router = guarded_router("cameras", "/v1/cameras")
SITE_ADMINS = allow(whole_site=True)
REVIEWERS = allow("review")


@router.post("", status_code=201, openapi_extra=SITE_ADMINS)
def create_camera(new: NewCamera, limen: Service, actor: Acting) -> Camera:
    """The stream is opened after the reply; `status` then says how that went."""
    return registry.create(limen, actor, new)


@router.get("", openapi_extra=REVIEWERS)
def list_cameras(query: Annotated[Paging, Query()], limen: Service, actor: Acting) -> Page[Camera]:
    """Those of the key's galleries, by name."""
    return registry.page(limen, actor, query.slice)


@router.get("/{camera_id}", openapi_extra=REVIEWERS)
def get_camera(camera_id: OpaqueId, limen: Service, actor: Acting) -> Camera:
    return registry.get(limen, actor, camera_id)


@router.patch("/{camera_id}", openapi_extra=SITE_ADMINS)
def update_camera(
    camera_id: OpaqueId, changes: CameraChanges, limen: Service, actor: Acting
) -> Camera:
    """Null clears `zone` and `min_face_px`."""
    return registry.update(limen, actor, camera_id, changes)


@router.delete("/{camera_id}", status_code=204, openapi_extra=SITE_ADMINS)
def delete_camera(camera_id: OpaqueId, limen: Service, actor: Acting) -> None:
    """Its sightings stay."""
    registry.delete(limen, actor, camera_id)


@router.get(
    "/{camera_id}/picture",
    response_class=Response,
    responses=binary("image/jpeg"),
    openapi_extra=SITE_ADMINS,
)
def get_camera_picture(camera_id: OpaqueId, request: Request, limen: Service) -> Response:
    """What the camera sees now, even if it is disabled. The picture is never stored."""
    return jpeg(pictures.current(limen, request.app.state.cameras, camera_id))
