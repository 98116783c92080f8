"""The log of searches and changes. It refers to subjects by their opaque id alone."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Column, Connection, ForeignKey, Index, Table, Text, select

from app.store.paging import Record, Slice, fetch_page
from app.store.schema import Id, UtcTime, first_id_at, metadata

table = Table(
    "audit_log",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", UtcTime, nullable=False),
    Column("key_id", Id, nullable=False),
    Column("request_id", Text),
    Column("action", Text, nullable=False),
    Column("gallery", Text),
    Column("model", Text),
    Column("input_sha256", Text),
    Column("outcome", Text, nullable=False),
    Column("subject_ids", JSON, nullable=False),
    Column("details", JSON, nullable=False),
    Index(None, "gallery", "id"),
    Index(None, "key_id", "id"),
    Index(None, "action", "id"),
    Index(None, "input_sha256", "id"),
)

# Repeats `subject_ids` in a form that both databases can index.
mentions = Table(
    "audit_mentions",
    metadata,
    Column("audit_id", Id, ForeignKey("audit_log.id", ondelete="CASCADE"), primary_key=True),
    Column("subject_id", Id, primary_key=True),
    Index(None, "subject_id", "audit_id"),
)

_insert, _insert_mention = table.insert(), mentions.insert()


def insert(connection: Connection, entry: dict[str, Any]) -> None:
    connection.execute(_insert, entry)
    if rows := [{"audit_id": entry["id"], "subject_id": i} for i in entry["subject_ids"]]:
        connection.execute(_insert_mention, rows)


def page(
    connection: Connection,
    wanted: Slice,
    *,
    within: Collection[str] | None = None,
    subject_id: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    **equal: str | None,
) -> tuple[Sequence[Record], str | None]:
    """Newest first. `within` names the only galleries that may show."""
    query = select(table).filter_by(**{k: v for k, v in equal.items() if v is not None})
    if within is not None:
        query = query.where(table.c.gallery.in_(within))
    if subject_id is not None:
        mentioned = select(mentions.c.audit_id).where(mentions.c.subject_id == subject_id)
        query = query.where(table.c.id.in_(mentioned))
    if since is not None:
        query = query.where(table.c.id >= first_id_at(since))
    if until is not None:
        query = query.where(table.c.id < first_id_at(until))
    return fetch_page(connection, query, [table.c.id], wanted, newest_first=True)


def delete_before(connection: Connection, moment: datetime, limit: int) -> int:
    old = select(table.c.id).where(table.c.id < first_id_at(moment)).limit(limit)
    return connection.execute(table.delete().where(table.c.id.in_(old))).rowcount
