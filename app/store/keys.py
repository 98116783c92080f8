"""API keys. Only a hash of each is kept."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import JSON, Column, Connection, Table, Text, bindparam, func, select

from app.errors import NotFound
from app.store.paging import Record, Slice, fetch_page
from app.store.schema import Id, UtcTime, metadata, new_id, now

table = Table(
    "api_keys",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False),
    Column("sha256", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("galleries", JSON(none_as_null=True)),
    Column("created_at", UtcTime, nullable=False),
    Column("revoked_at", UtcTime),
)

_live = select(table.c.id, table.c.name, table.c.role, table.c.galleries).where(
    table.c.sha256 == bindparam("sha256"), table.c.revoked_at.is_(None)
)


def with_hash(connection: Connection, sha256: str) -> Record | None:
    return connection.execute(_live, {"sha256": sha256}).mappings().first()


def insert(connection: Connection, **values: Any) -> Record:
    values |= {"id": new_id(), "created_at": now()}
    return connection.execute(table.insert().returning(table), values).mappings().one()


def page(connection: Connection, wanted: Slice) -> tuple[Sequence[Record], str | None]:
    return fetch_page(connection, select(table), [table.c.id], wanted)


def revoke(connection: Connection, key_id: str) -> None:
    """The row stays, so that the audit log's key ids keep their meaning."""
    moment = func.coalesce(table.c.revoked_at, bindparam("now", now(), UtcTime))
    statement = table.update().where(table.c.id == key_id).values(revoked_at=moment)
    if not connection.execute(statement).rowcount:
        raise NotFound("key_not_found", "There is no key with this id.")
