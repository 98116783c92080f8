from typing import Annotated

from fastapi import APIRouter, File, Header, Query, Response, UploadFile
from pydantic import Field

from app.api.guard import GuardedRoute, allow
from app.api.parameters import Acting, Paging, Service, uploads
from app.service.context import Limen
from app.service.jobs import intake, managing
from app.service.schemas.common import GalleryName, OpaqueId, Page
from app.service.schemas.jobs import Job, JobKind, JobResult, JobState, NewJob


class JobRoute(GuardedRoute):
    def max_upload_bytes(self, limen: Limen) -> int:
        return limen.settings.max_job_upload_bytes


router = APIRouter(prefix="/v1/jobs", tags=["jobs"], route_class=JobRoute)
SUBMITTERS = allow("identify", "enrol")

IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        max_length=255,
        description="While the job is kept, a retry gets that job and starts no other.",
    ),
]


class JobForm(NewJob):
    files: list[UploadFile] = Field(default_factory=list)
    """For `identify`, a clip. For `import` and `calibrate`, a ZIP with a folder for each person."""
    strangers: list[UploadFile] = Field(default_factory=list)
    """For `calibrate`, a ZIP of footage in which nobody is enrolled."""


class JobQuery(Paging):
    gallery: GalleryName | None = None
    kind: JobKind | None = None
    state: JobState | None = None


@router.post("", status_code=202, openapi_extra=SUBMITTERS)
def create_job(
    form: Annotated[JobForm, File()],
    response: Response,
    limen: Service,
    actor: Acting,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """`identify` needs the role identify, `import` the role enrol, and the others an admin."""
    files = {"files": uploads(form.files), "strangers": uploads(form.strangers)}
    job = intake.submit(limen, actor, form, files, idempotency_key)
    response.headers["Location"] = f"{router.prefix}/{job.id}"
    return job


@router.get("", openapi_extra=SUBMITTERS)
def list_jobs(query: Annotated[JobQuery, Query()], limen: Service, actor: Acting) -> Page[Job]:
    """Newest first. An admin sees all the jobs of its galleries; another key sees its own."""
    return managing.page(limen, actor, query.slice, **query.filters)


@router.get("/{job_id}", openapi_extra=SUBMITTERS)
def get_job(job_id: OpaqueId, limen: Service, actor: Acting) -> Job:
    return managing.get(limen, actor, job_id)


@router.get("/{job_id}/results", openapi_extra=SUBMITTERS)
def list_job_results(
    job_id: OpaqueId, query: Annotated[Paging, Query()], limen: Service, actor: Acting
) -> Page[JobResult]:
    """The results so far, in the order in which they were recorded."""
    return managing.result_page(limen, actor, job_id, query.slice)


@router.post("/{job_id}/cancel", openapi_extra=SUBMITTERS)
def cancel_job(job_id: OpaqueId, limen: Service, actor: Acting) -> Job:
    """What the job has recorded stays. A job that has ended is left as it is."""
    return managing.cancel(limen, actor, job_id)


@router.delete("/{job_id}", status_code=204, openapi_extra=SUBMITTERS)
def delete_job(job_id: OpaqueId, limen: Service, actor: Acting) -> None:
    """Cancels it, and deletes its results. Its sightings and enrolments stay."""
    managing.delete(limen, actor, job_id)
