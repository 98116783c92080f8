from typing import Annotated

from fastapi import Query, Response

from app.api.guard import EVERY_ROLE, allow, guarded_router
from app.api.parameters import Acting, Paging, Service, attachment, binary
from app.service import exports, keys
from app.service.schemas.access import AuditEntry, Caller, IssuedKey, Key, NewKey
from app.service.schemas.common import GalleryName, Input, Moment, OpaqueId, Page, Text

router = guarded_router("access")
SITE_ADMINS = allow(whole_site=True)


class AuditFilters(Input):
    gallery: GalleryName | None = None
    key_id: OpaqueId | None = None
    subject_id: OpaqueId | None = None
    action: Text | None = None
    outcome: Text | None = None
    input_sha256: Text | None = None
    since: Moment | None = None
    until: Moment | None = None


class AuditQuery(AuditFilters, Paging):
    pass


@router.get("/me", openapi_extra=allow(*EVERY_ROLE))
async def get_own_key(actor: Acting) -> Caller:
    """The role and galleries of the key that asks."""
    return Caller.model_validate(actor)


@router.post("/keys", status_code=201, openapi_extra=SITE_ADMINS)
def create_key(new: NewKey, limen: Service, actor: Acting) -> IssuedKey:
    return keys.create(limen, actor, new)


@router.get("/keys", openapi_extra=SITE_ADMINS)
def list_keys(query: Annotated[Paging, Query()], limen: Service) -> Page[Key]:
    return keys.page(limen, query.slice)


@router.delete("/keys/{key_id}", status_code=204, openapi_extra=SITE_ADMINS)
def revoke_key(key_id: OpaqueId, limen: Service, actor: Acting) -> None:
    keys.revoke(limen, actor, key_id)


@router.get("/audit", openapi_extra=allow())
def list_audit_entries(
    query: Annotated[AuditQuery, Query()], limen: Service, actor: Acting
) -> Page[AuditEntry]:
    """Newest first. A key that is limited to galleries sees only their entries."""
    return exports.audit_page(limen, actor, query.slice, **query.filters)


@router.get(
    "/audit.csv", response_class=Response, responses=binary("text/csv"), openapi_extra=allow()
)
def export_audit_entries(
    query: Annotated[AuditFilters, Query()], limen: Service, actor: Acting
) -> Response:
    return attachment(
        "audit.csv", exports.audit_csv(limen, actor, **query.model_dump()), "text/csv"
    )
