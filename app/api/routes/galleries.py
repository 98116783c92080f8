from typing import Annotated

from fastapi import File, Query, UploadFile
from pydantic import Field

from app.api.guard import EVERY_ROLE, allow, guarded_router
from app.api.parameters import Acting, Paging, Service, uploads
from app.errors import InvalidInput
from app.service import calibration, galleries
from app.service.schemas.common import GalleryName, Input, Page, Text
from app.service.schemas.galleries import Gallery, GalleryChanges, GalleryDetail, NewGallery

router = guarded_router("galleries", "/v1/galleries")


class CalibrationForm(Input):
    known: list[UploadFile] = Field(default_factory=list)
    """Images or clips from the site, each of one enrolled person. Not those enrolled."""
    subjects: list[Text] = Field(default_factory=list)
    """The `external_id` of the person in each file of `known`, in the same order."""
    strangers: list[UploadFile] = Field(default_factory=list)
    """Images or clips from the site in which nobody is enrolled."""
    use_sightings: bool = True
    """Also use the latest confirmed sightings."""


@router.post("", status_code=201, openapi_extra=allow())
def create_gallery(new: NewGallery, limen: Service, actor: Acting) -> GalleryDetail:
    return galleries.create(limen, actor, new)


@router.get("", openapi_extra=allow(*EVERY_ROLE))
def list_galleries(
    query: Annotated[Paging, Query()], limen: Service, actor: Acting
) -> Page[Gallery]:
    """Those that the key may use, by name."""
    return galleries.page(limen, actor, query.slice)


@router.get("/{gallery}", openapi_extra=allow(*EVERY_ROLE))
def get_gallery(gallery: GalleryName, limen: Service) -> GalleryDetail:
    return galleries.get(limen, gallery)


@router.patch("/{gallery}", openapi_extra=allow())
def update_gallery(
    gallery: GalleryName, changes: GalleryChanges, limen: Service, actor: Acting
) -> GalleryDetail:
    """After a change of descriptor, the old one answers until `rebuilding_to` is null."""
    return galleries.update(limen, actor, gallery, changes)


@router.delete("/{gallery}", status_code=204, openapi_extra=allow())
def delete_gallery(gallery: GalleryName, limen: Service, actor: Acting) -> None:
    """Erases its subjects, samples and sightings."""
    galleries.delete(limen, actor, gallery)


@router.post("/{gallery}/calibration", openapi_extra=allow())
def calibrate(
    gallery: GalleryName, form: Annotated[CalibrationForm, File()], limen: Service, actor: Acting
) -> calibration.Calibration:
    """Fits the thresholds to labelled footage from the site. The footage is not kept."""
    if len(form.known) != len(form.subjects):
        raise InvalidInput("invalid_request", "Give one `subjects` field for each `known` file.")
    known = list(zip(uploads(form.known), form.subjects, strict=True))
    footage = calibration.Footage(known, uploads(form.strangers), form.use_sightings)
    return calibration.calibrate(limen, actor, gallery, footage)


@router.delete("/{gallery}/calibration", status_code=204, openapi_extra=allow())
def delete_calibration(gallery: GalleryName, limen: Service, actor: Acting) -> None:
    """Goes back to the thresholds that Limen ships."""
    calibration.forget(limen, actor, gallery)
