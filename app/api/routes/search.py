from typing import Annotated

from fastapi import File, Header
from pydantic import Field

from app.api.guard import allow, guarded_router
from app.api.parameters import Acting, Files, Picking, Service, uploads
from app.matching.scoring import SetMethod
from app.service import identification, inspection
from app.service.schemas.common import GalleryName, Input, OpaqueId, Text
from app.service.schemas.identification import (
    Comparison,
    Detection,
    FrameOptions,
    Identification,
    SearchOptions,
    Verification,
)

router = guarded_router("search")

IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        max_length=255,
        description="For 24 hours, a retry gets the first answer and records nothing.",
    ),
]


class IdentifyForm(SearchOptions):
    files: Files
    """One image, one clip, or a burst of images taken as one clip's frames."""


class VerifyForm(IdentifyForm, Picking):
    pass


class DetectForm(FrameOptions):
    files: Files
    """One image, one clip, or a burst of images taken as one clip's frames."""
    paths: bool = False
    """Give each track's box at every time at which it was seen."""


class CompareForm(Input):
    a: Files
    """Images or clips of one person, as is `b`."""
    b: Files
    descriptor: Text | None = Field(None, examples=["mrh"])
    method: SetMethod = "average"


@router.post("/galleries/{gallery}/identify", openapi_extra=allow("identify"))
def identify(
    gallery: GalleryName,
    form: Annotated[IdentifyForm, File()],
    limen: Service,
    actor: Acting,
    idempotency_key: IdempotencyKey = None,
) -> Identification:
    """Which enrolled people, if any, are in this image or clip?"""
    request = identification.SearchRequest(gallery, uploads(form.files), form, idempotency_key)
    return identification.identify(limen, actor, request)


@router.post("/galleries/{gallery}/subjects/{subject_id}/verify", openapi_extra=allow("identify"))
def verify(
    gallery: GalleryName,
    subject_id: OpaqueId,
    form: Annotated[VerifyForm, File()],
    limen: Service,
    actor: Acting,
    idempotency_key: IdempotencyKey = None,
) -> Verification:
    """Is this face that subject's? Several faces are refused unless `box` picks one."""
    request = identification.SearchRequest(gallery, uploads(form.files), form, idempotency_key)
    return identification.verify(limen, actor, request, subject_id, form.pick)


@router.post("/compare", openapi_extra=allow("identify"))
def compare(form: Annotated[CompareForm, File()], limen: Service, actor: Acting) -> Comparison:
    """How far apart two faces are. Nothing is decided, and no face is kept."""
    a, b = uploads(form.a), uploads(form.b)
    return inspection.compare(limen, actor, a, b, form.descriptor, form.method)


@router.post("/detect", openapi_extra=allow("identify", "enrol"))
def detect(form: Annotated[DetectForm, File()], limen: Service) -> Detection:
    """Where the faces are, and whether each is usable. Nothing is kept."""
    return inspection.detect(limen, uploads(form.files), form, form.paths)
