"""Registering, changing and testing webhooks, and their delivery log."""

import asyncio
import base64
import secrets

from pydantic_core import to_json

from app.addresses import masked
from app.errors import Conflict
from app.service.actor import Actor
from app.service.context import Limen
from app.service.events.calling import Caller
from app.service.schemas.common import Page
from app.service.schemas.events import (
    CallResult,
    Delivery,
    IssuedWebhook,
    NewWebhook,
    Webhook,
    WebhookChanges,
)
from app.store import webhooks
from app.store.paging import Record, Slice
from app.store.schema import new_id, now


def create(limen: Limen, actor: Actor, new: NewWebhook) -> IssuedWebhook:
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    with limen.database.write() as connection:
        if len(webhooks.hold_all(connection)) >= (most := limen.settings.max_webhooks):
            raise Conflict("too_many_webhooks", f"There are at most {most:,} webhooks.")
        row = webhooks.insert(connection, secret=secret, **new.model_dump())
        actor.log(connection, "webhook.create", webhook_id=row["id"])
    return IssuedWebhook(**vars(_shown(row)), secret=secret)


def get(limen: Limen, webhook_id: str) -> Webhook:
    with limen.database.read() as connection:
        return _shown(webhooks.get(connection, webhook_id))


def page(limen: Limen, wanted: Slice) -> Page[Webhook]:
    with limen.database.read() as connection:
        rows, cursor = webhooks.page(connection, wanted)
    return Page[Webhook](items=[_shown(row) for row in rows], next=cursor)


def update(limen: Limen, actor: Actor, webhook_id: str, changes: WebhookChanges) -> Webhook:
    given = changes.given(nullable=("name", "decisions", "sources", "galleries"))
    with limen.database.write() as connection:
        if changes.url == masked(webhooks.get(connection, webhook_id)["url"]):
            del given["url"]
        webhooks.update(connection, webhook_id, resting_until=now(), **given)
        actor.log(connection, "webhook.update", webhook_id=webhook_id, fields=sorted(given))
        return _shown(webhooks.get(connection, webhook_id))


def delete(limen: Limen, actor: Actor, webhook_id: str) -> None:
    with limen.database.write() as connection:
        webhooks.get(connection, webhook_id)
        webhooks.delete(connection, webhook_id)
        actor.log(connection, "webhook.delete", webhook_id=webhook_id)


def delivery_page(
    limen: Limen, webhook_id: str, wanted: Slice, state: str | None
) -> Page[Delivery]:
    with limen.database.read() as connection:
        webhooks.get(connection, webhook_id)
        rows, cursor = webhooks.delivery_page(connection, webhook_id, wanted, state)
    return Page[Delivery](items=[Delivery(**row) for row in rows], next=cursor)


async def test(limen: Limen, actor: Actor, webhook_id: str) -> CallResult:
    def note() -> Record:
        with limen.database.write() as connection:
            row = webhooks.get(connection, webhook_id)
            actor.log(connection, "webhook.test", webhook_id=webhook_id)
            return row

    row = await asyncio.to_thread(note)
    body = to_json({"type": "webhook.test", "timestamp": now(), "data": {"webhook_id": webhook_id}})
    async with Caller(limen.settings.webhook_timeout_s) as caller:
        return CallResult.model_validate(
            await caller.post(row["url"], row["secret"], new_id(), body)
        )


def _shown(row: Record) -> Webhook:
    return Webhook(**{**row, "url": masked(row["url"])})
