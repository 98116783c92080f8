"""Webhooks, and a row for each event that one is owed. That row is also the delivery log."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    exists,
    select,
)

from app.errors import NotFound
from app.store import events
from app.store.paging import Record, Slice, fetch_page
from app.store.schema import Id, UtcTime, metadata, new_id, now

table = Table(
    "webhooks",
    metadata,
    Column("id", Id, primary_key=True),
    Column("url", Text, nullable=False),
    Column("name", Text),
    Column("secret", Text, nullable=False),
    Column("decisions", JSON(none_as_null=True)),
    Column("sources", JSON(none_as_null=True)),
    Column("galleries", JSON(none_as_null=True)),
    Column("enabled", Boolean, nullable=False),
    Column("resting_until", UtcTime, nullable=False),  # ahead while the receiver is down
    Column("created_at", UtcTime, nullable=False),
)

deliveries = Table(
    "webhook_deliveries",
    metadata,
    Column("id", Id, primary_key=True),
    Column("webhook_id", Id, ForeignKey("webhooks.id", ondelete="CASCADE"), nullable=False),
    Column("event_id", Id, ForeignKey("events.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("state", Text, nullable=False, default="pending"),
    Column("due_at", UtcTime),
    Column("attempts", Integer, nullable=False, default=0),
    Column("refusals", Integer, nullable=False, default=0),  # attempts while the receiver was up
    Column("attempted_at", UtcTime),
    Column("status", Integer),
    Column("error", Text),
    Index(None, "webhook_id", "id"),
    Index(None, "webhook_id", "due_at", "id"),
)


def get(connection: Connection, webhook_id: str) -> Record:
    row = connection.execute(select(table).where(table.c.id == webhook_id)).mappings().first()
    if row is None:
        raise NotFound("webhook_not_found", "There is no webhook with this id.")
    return row


def hold_all(connection: Connection) -> Sequence[Record]:
    """None of them is deleted until this transaction ends."""
    query = select(table).with_for_update(read=True, key_share=True)
    return connection.execute(query).mappings().all()


def page(connection: Connection, wanted: Slice) -> tuple[Sequence[Record], str | None]:
    return fetch_page(connection, select(table), [table.c.id], wanted)


def insert(connection: Connection, **values: Any) -> Record:
    values |= {"id": new_id(), "created_at": now(), "resting_until": now()}
    return connection.execute(table.insert().returning(table), values).mappings().one()


def update(connection: Connection, webhook_id: str, **values: Any) -> None:
    connection.execute(table.update().where(table.c.id == webhook_id).values(values))


def delete(connection: Connection, webhook_id: str) -> None:
    connection.execute(table.delete().where(table.c.id == webhook_id))


def owe(connection: Connection, webhook_id: str, event_ids: Sequence[str]) -> None:
    ids = sorted(new_id() for _ in event_ids)
    shared = {"webhook_id": webhook_id, "due_at": now()}
    rows = [shared | {"id": a, "event_id": b} for a, b in zip(ids, event_ids, strict=True)]
    if rows:
        connection.execute(deliveries.insert(), rows)


def with_due_deliveries(connection: Connection) -> Sequence[str]:
    due = exists().where(deliveries.c.webhook_id == table.c.id, deliveries.c.due_at <= now())
    query = select(table.c.id).where(table.c.enabled, table.c.resting_until <= now(), due)
    return connection.scalars(query).all()


def next_delivery(connection: Connection, webhook_id: str) -> Record | None:
    """With its event, and the webhook's URL and secret."""
    own = (deliveries.c.id.label("delivery_id"), deliveries.c.attempts, deliveries.c.refusals)
    query = (
        events.described.add_columns(*own, table.c.url, table.c.secret)
        .join(deliveries, deliveries.c.event_id == events.table.c.id)
        .join(table, table.c.id == deliveries.c.webhook_id)
        .where(deliveries.c.webhook_id == webhook_id, deliveries.c.due_at <= now())
        .where(table.c.enabled, table.c.resting_until <= now())
        .order_by(deliveries.c.due_at, deliveries.c.id)
    )
    return connection.execute(query.limit(1)).mappings().first()


def update_delivery(connection: Connection, delivery_id: str, **values: Any) -> None:
    connection.execute(deliveries.update().where(deliveries.c.id == delivery_id).values(values))


def delivery_page(
    connection: Connection, webhook_id: str, wanted: Slice, state: str | None
) -> tuple[Sequence[Record], str | None]:
    """Newest first."""
    about = events.table.c["face_id", "decision", "source", "created_at"]
    query = select(deliveries, *about).join_from(deliveries, events.table)
    query = query.where(deliveries.c.webhook_id == webhook_id)
    if state is not None:
        query = query.where(deliveries.c.state == state)
    return fetch_page(connection, query, [deliveries.c.id], wanted, newest_first=True)
