from typing import Annotated

from fastapi import Query, Response

from app.api.guard import allow, guarded_router
from app.api.parameters import Acting, Paging, Service, attachment, binary, jpeg
from app.service import exports, subjects
from app.service.schemas.common import GalleryName, Moment, OpaqueId, Page, Text
from app.service.schemas.subjects import NewSubject, Sample, Subject, SubjectChanges

router = guarded_router("subjects", "/v1/galleries/{gallery}/subjects")
READERS = allow("enrol", "review")
WRITERS = allow("enrol")


class SubjectQuery(Paging):
    external_id: Text | None = None
    name: Text | None = None
    """The whole name."""
    search: Text | None = None
    """Parts of the name or the `external_id`, whatever their case and accents."""
    updated_since: Moment | None = None


@router.post("", status_code=201, openapi_extra=WRITERS)
def create_subject(gallery: GalleryName, new: NewSubject, limen: Service, actor: Acting) -> Subject:
    """Makes a subject with no samples yet. Enrolling also makes one, in a single step."""
    return subjects.create(limen, actor, gallery, new)


@router.get("", openapi_extra=READERS)
def list_subjects(
    gallery: GalleryName, query: Annotated[SubjectQuery, Query()], limen: Service
) -> Page[Subject]:
    """Oldest first; with `updated_since`, in the order of their last change."""
    return subjects.page(limen, gallery, query.slice, **query.filters)


@router.get("/{subject_id}", openapi_extra=READERS)
def get_subject(gallery: GalleryName, subject_id: OpaqueId, limen: Service) -> Subject:
    return subjects.get(limen, gallery, subject_id)


@router.patch("/{subject_id}", openapi_extra=WRITERS)
def update_subject(
    gallery: GalleryName,
    subject_id: OpaqueId,
    changes: SubjectChanges,
    limen: Service,
    actor: Acting,
) -> Subject:
    return subjects.update(limen, actor, gallery, subject_id, changes)


@router.delete("/{subject_id}", status_code=204, openapi_extra=WRITERS)
def delete_subject(
    gallery: GalleryName, subject_id: OpaqueId, limen: Service, actor: Acting
) -> None:
    """Erases the name, samples, template and sightings. The audit log keeps the opaque id."""
    subjects.delete(limen, actor, gallery, subject_id)


@router.get(
    "/{subject_id}/export",
    response_class=Response,
    responses=binary("application/zip"),
    openapi_extra=allow(),
)
def export_subject(
    gallery: GalleryName, subject_id: OpaqueId, limen: Service, actor: Acting
) -> Response:
    """Everything held on the subject: `subject.json`, and the images of samples and sightings."""
    archive = exports.subject_archive(limen, actor, gallery, subject_id)
    return attachment(f"{subject_id}.zip", archive, "application/zip")


@router.get("/{subject_id}/samples", openapi_extra=READERS)
def list_samples(
    gallery: GalleryName, subject_id: OpaqueId, query: Annotated[Paging, Query()], limen: Service
) -> Page[Sample]:
    return subjects.sample_page(limen, gallery, subject_id, query.slice)


@router.get("/{subject_id}/samples/{sample_id}", openapi_extra=READERS)
def get_sample(
    gallery: GalleryName, subject_id: OpaqueId, sample_id: OpaqueId, limen: Service
) -> Sample:
    return Sample(**subjects.sample(limen, gallery, subject_id, sample_id))


@router.get(
    "/{subject_id}/samples/{sample_id}/image",
    response_class=Response,
    responses=binary("image/jpeg"),
    openapi_extra=READERS,
)
def get_sample_image(
    gallery: GalleryName, subject_id: OpaqueId, sample_id: OpaqueId, limen: Service
) -> Response:
    return jpeg(subjects.sample(limen, gallery, subject_id, sample_id)["jpeg"])


@router.delete("/{subject_id}/samples/{sample_id}", status_code=204, openapi_extra=WRITERS)
def delete_sample(
    gallery: GalleryName, subject_id: OpaqueId, sample_id: OpaqueId, limen: Service, actor: Acting
) -> None:
    subjects.delete_sample(limen, actor, gallery, subject_id, sample_id)
