from typing import Annotated

from fastapi import File, Query
from pydantic import Field

from app.api.guard import allow, guarded_router
from app.api.parameters import Acting, Files, Paging, Picking, Service, uploads
from app.service import enrolment, subjects
from app.service.schemas.common import GalleryName, Input, OpaqueId, Page, Text
from app.service.schemas.subjects import CohortAddition, Enrolment, Sample

router = guarded_router("enrolment", "/v1/galleries/{gallery}")


class EnrolForm(Picking):
    subject: Text = Field(examples=["E1042"])
    """Your own key for the person. A new one makes a new subject."""
    files: Files
    """Images or clips of that one person."""
    name: Text | None = Field(None, examples=["Ada"])
    replace: bool = False
    """Delete the subject's earlier samples."""
    allow_conflict: bool = False
    """Accept a face that matches another subject, or is clearly not this one."""


class CohortForm(Input):
    files: Files
    """Each shows one person from the site who is not enrolled."""


@router.post("/enrol", status_code=201, openapi_extra=allow("enrol"))
def enrol(
    gallery: GalleryName, form: Annotated[EnrolForm, File()], limen: Service, actor: Acting
) -> Enrolment:
    """Gives a result for each file. If none is usable, nothing changes and the status is 422."""
    request = enrolment.EnrolmentRequest(
        form.subject, uploads(form.files), form.name, form.replace, form.allow_conflict, form.pick
    )
    return enrolment.enrol(limen, actor, gallery, request)


@router.post("/cohort", status_code=201, openapi_extra=allow())
def add_cohort_faces(
    gallery: GalleryName, form: Annotated[CohortForm, File()], limen: Service, actor: Acting
) -> CohortAddition:
    """Cohort faces tune distances to the site's cameras. They are never named."""
    return enrolment.add_to_cohort(limen, actor, gallery, uploads(form.files))


@router.get("/cohort", openapi_extra=allow())
def list_cohort_faces(
    gallery: GalleryName, query: Annotated[Paging, Query()], limen: Service
) -> Page[Sample]:
    return subjects.sample_page(limen, gallery, None, query.slice)


@router.delete("/cohort/{sample_id}", status_code=204, openapi_extra=allow())
def delete_cohort_face(
    gallery: GalleryName, sample_id: OpaqueId, limen: Service, actor: Acting
) -> None:
    subjects.delete_sample(limen, actor, gallery, None, sample_id)
