"""Replies kept for retries that carry the same `Idempotency-Key`. They hold no names."""

from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Column, Connection, Table, Text, select

from app.store.paging import Record
from app.store.schema import UtcTime, metadata, now

table = Table(
    "replies",
    metadata,
    Column("id", Text, primary_key=True),  # a hash of the caller's key id and idempotency key
    Column("fingerprint", Text, nullable=False),
    Column("created_at", UtcTime, nullable=False, index=True),
    Column("body", JSON, nullable=False),
)


def find(connection: Connection, reply_id: str) -> Record | None:
    return connection.execute(select(table).where(table.c.id == reply_id)).mappings().first()


def insert(connection: Connection, reply_id: str, fingerprint: str, body: Any) -> None:
    values = {"id": reply_id, "fingerprint": fingerprint, "created_at": now(), "body": body}
    connection.execute(table.insert(), values)


def delete_before(connection: Connection, moment: datetime, limit: int) -> int:
    old = select(table.c.id).where(table.c.created_at < moment).limit(limit)
    return connection.execute(table.delete().where(table.c.id.in_(old))).rowcount
