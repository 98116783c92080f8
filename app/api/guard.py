"""Checks the key, the role, the gallery, the size and the queue before any body is read.

A FastAPI dependency would run only after the whole upload had been taken in.
"""

from collections.abc import Callable, Coroutine
from functools import cached_property
from typing import Any

from fastapi import APIRouter, Request, Response, UploadFile
from fastapi.concurrency import run_in_threadpool
from fastapi.params import Form
from fastapi.routing import APIRoute

from app.api import bodies
from app.api.admission import Admission
from app.errors import Forbidden, Unauthenticated
from app.service import keys, logs
from app.service.actor import Actor
from app.service.context import Limen
from app.service.schemas.access import Role

Handler = Callable[[Request], Coroutine[Any, Any, Response]]
EVERY_ROLE: tuple[Role, ...] = ("enrol", "review", "identify")


def allow(*roles: Role, whole_site: bool = False) -> dict[str, Any]:
    """A route's `openapi_extra`: who may call it besides admins. It is both rule and document.

    A route for the `whole_site` refuses keys that are limited to some galleries.
    """
    return {"security": [{"key": []}], "x-roles": ["admin", *roles], "x-whole-site": whole_site}


def guarded_router(tag: str, prefix: str = "/v1") -> APIRouter:
    return APIRouter(prefix=prefix, tags=[tag], route_class=GuardedRoute)


class GuardedRoute(APIRoute):
    """A path parameter named `gallery` is checked against the key's galleries."""

    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()
        rule = self.openapi_extra or {}
        if "x-roles" not in rule:
            raise TypeError(f"{self.name} must say who may call it: openapi_extra=allow(...)")

        async def guarded(request: Request) -> Response:
            limen: Limen = request.app.state.limen
            admission: Admission = request.app.state.admission
            request.state.actor = actor = await _authenticate(limen, request)
            admission.count_request(actor.id)
            authorise(actor, rule, request.path_params.get("gallery"))
            if self.body_field is None:
                return await handle(request)
            if not isinstance(self.body_field.field_info, Form):
                return await handle(await bodies.with_json(request, limen.settings))
            max_bytes = self.max_upload_bytes(limen)
            bodies.check_declared_size(request, max_bytes)
            with admission.place_in_queue():
                async with bodies.with_form(request, limen, self.file_fields, max_bytes) as read:
                    return await handle(read)

        return guarded

    def max_upload_bytes(self, limen: Limen) -> int:
        return limen.settings.max_upload_bytes

    @cached_property
    def file_fields(self) -> set[str]:
        assert self.body_field is not None
        form: Any = self.body_field.field_info.annotation
        kinds = (UploadFile, list[UploadFile])
        return {name for name, field in form.model_fields.items() if field.annotation in kinds}


def bearer_secret(request: Request) -> str:
    """Empty if there is none."""
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


async def _authenticate(limen: Limen, request: Request) -> Actor:
    if not (secret := bearer_secret(request)):
        raise Unauthenticated("missing_key", "Send a key in the header: Authorization: Bearer KEY")
    request_id = logs.request_id.get()
    return keys.as_admin(limen, secret, request_id) or await run_in_threadpool(
        keys.authenticate, limen, secret, request_id
    )


def authorise(actor: Actor, rule: dict[str, Any], gallery: str | None) -> None:
    if actor.role not in rule["x-roles"]:
        roles = " or ".join(rule["x-roles"])
        raise Forbidden(
            "role_forbidden", f"This needs the role {roles}; the key's is {actor.role}."
        )
    if rule["x-whole-site"] and actor.galleries is not None:
        raise Forbidden("gallery_forbidden", "This needs a key that is not limited to galleries.")
    if gallery is not None:
        actor.require_gallery(gallery)
