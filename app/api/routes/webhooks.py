from typing import Annotated

from fastapi import Query

from app.api.guard import allow, guarded_router
from app.api.parameters import Acting, Paging, Service
from app.service.events import webhooks
from app.service.schemas.common import OpaqueId, Page
from app.service.schemas.events import (
    CallResult,
    Delivery,
    DeliveryState,
    IssuedWebhook,
    NewWebhook,
    Webhook,
    WebhookChanges,
)

router = guarded_router("webhooks", "/v1/webhooks")
SITE_ADMINS = allow(whole_site=True)


class DeliveryQuery(Paging):
    state: DeliveryState | None = None


@router.post("", status_code=201, openapi_extra=SITE_ADMINS)
def create_webhook(new: NewWebhook, limen: Service, actor: Acting) -> IssuedWebhook:
    """It is sent each later `Event` that passes its filters, signed as in Standard Webhooks."""
    return webhooks.create(limen, actor, new)


@router.get("", openapi_extra=SITE_ADMINS)
def list_webhooks(query: Annotated[Paging, Query()], limen: Service) -> Page[Webhook]:
    return webhooks.page(limen, query.slice)


@router.get("/{webhook_id}", openapi_extra=SITE_ADMINS)
def get_webhook(webhook_id: OpaqueId, limen: Service) -> Webhook:
    return webhooks.get(limen, webhook_id)


@router.patch("/{webhook_id}", openapi_extra=SITE_ADMINS)
def update_webhook(
    webhook_id: OpaqueId, changes: WebhookChanges, limen: Service, actor: Acting
) -> Webhook:
    """A receiver that was down is tried again at once."""
    return webhooks.update(limen, actor, webhook_id, changes)


@router.delete("/{webhook_id}", status_code=204, openapi_extra=SITE_ADMINS)
def delete_webhook(webhook_id: OpaqueId, limen: Service, actor: Acting) -> None:
    webhooks.delete(limen, actor, webhook_id)


@router.post("/{webhook_id}/test", openapi_extra=SITE_ADMINS)
async def test_webhook(webhook_id: OpaqueId, limen: Service, actor: Acting) -> CallResult:
    """Sends one signed message of the type `webhook.test`, and says how that went."""
    return await webhooks.test(limen, actor, webhook_id)


@router.get("/{webhook_id}/deliveries", openapi_extra=SITE_ADMINS)
def list_deliveries(
    webhook_id: OpaqueId, query: Annotated[DeliveryQuery, Query()], limen: Service
) -> Page[Delivery]:
    """Newest first, for as long as their events are kept."""
    return webhooks.delivery_page(limen, webhook_id, query.slice, query.state)
