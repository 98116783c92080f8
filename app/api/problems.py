"""Every error as an RFC 9457 problem document."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json
from sqlalchemy.exc import IntegrityError
from starlette.exceptions import HTTPException

from app import errors
from app.service import logs
from app.service.schemas.subjects import FaceChoice, FileResult

MEDIA_TYPE = "application/problem+json"
MOST_FIELD_ERRORS = 20
STATUS: dict[type[errors.LimenError], int] = {
    errors.Malformed: 400,
    errors.Unauthenticated: 401,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.TooLarge: 413,
    errors.UnsupportedMedia: 415,
    errors.InvalidInput: 422,
    errors.TooManyRequests: 429,
    errors.Unavailable: 503,
    errors.StorageFull: 507,
}
HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    503: {"Retry-After": "2"},
}


class FieldError(BaseModel):
    field: str
    message: str


class Problem(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    type: str = Field(examples=["about:blank"])
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    code: str = Field(examples=["gallery_not_found"])
    """Stable: branch on this."""
    detail: str = Field(examples=["There is no gallery named 'staff'."])
    """The cause and, where there is one, the cure."""
    request_id: str | None = None
    errors: list[FieldError] | None = None
    """For `invalid_request`."""
    files: list[FileResult] | None = None
    """When no file of an enrolment was usable."""
    faces: list[FaceChoice] | None = None
    """For `several_faces`."""


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None, **extra: Any
) -> Response:
    document = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "code": code,
        "detail": detail,
        "request_id": logs.request_id.get(),
    }
    all_headers = {**HEADERS.get(status, {}), **(headers or {})}
    if "retry_after_s" in extra:
        all_headers["Retry-After"] = str(extra.pop("retry_after_s"))
    return Response(to_json(document | extra), status, all_headers, MEDIA_TYPE)


def status_of(error: errors.LimenError) -> int:
    return next(status for kind, status in STATUS.items() if isinstance(error, kind))


async def _handle(request: Request, error: Exception) -> Response:
    match error:
        case errors.LimenError():
            request.state.problem = error.code
            return problem(status_of(error), error.code, error.detail, **error.extra)
        case RequestValidationError():
            faults = [_field_error(fault) for fault in error.errors()[:MOST_FIELD_ERRORS]]
            detail = " ".join(f"`{fault.field}`: {fault.message}." for fault in faults)
            return problem(422, "invalid_request", detail, errors=faults)
        case HTTPException():
            code = HTTPStatus(error.status_code).name.lower()
            return problem(error.status_code, code, f"{error.detail}.", error.headers)
        case _:
            return problem(
                409, "changed_meanwhile", "Another request changed the same data. Try again."
            )


def _field_error(fault: Mapping[str, Any]) -> FieldError:
    place = fault["loc"][1:] or fault["loc"]
    unknown = fault["type"] == "extra_forbidden"
    message = "There is no such field" if unknown else fault["msg"].removeprefix("Value error, ")
    return FieldError(field=".".join(map(str, place))[:100], message=message)


def install(app: FastAPI) -> None:
    for kind in (errors.LimenError, RequestValidationError, HTTPException, IntegrityError):
        app.add_exception_handler(kind, _handle)
