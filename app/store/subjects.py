"""The people in a gallery. Names are in this table and no other."""

import unicodedata
from collections.abc import Collection, Sequence
from datetime import datetime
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
    UniqueConstraint,
    bindparam,
    select,
)

from app.errors import NotFound
from app.store import galleries
from app.store.paging import Record, Slice, fetch_page
from app.store.schema import Id, UtcTime, metadata, new_id, now

table = Table(
    "subjects",
    metadata,
    Column("id", Id, primary_key=True),
    Column("gallery_id", Id, ForeignKey("galleries.id", ondelete="CASCADE"), nullable=False),
    Column("external_id", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("search_text", Text, nullable=False),
    Column("metadata", JSON, nullable=False, default=dict),
    Column("enabled", Boolean, nullable=False, default=True),
    Column("legal_basis", Text),
    Column("expires_at", UtcTime, index=True),
    Column("sample_count", Integer, nullable=False, default=0),
    Column("thumbnail_sample_id", Id),
    Column("created_at", UtcTime, nullable=False),
    Column("updated_at", UtcTime, nullable=False),
    UniqueConstraint("gallery_id", "external_id"),
    Index(None, "gallery_id", "id"),
    Index(None, "gallery_id", "name", "id"),
    Index(None, "gallery_id", "updated_at", "id"),
)


def _searchable(*texts: str) -> str:
    """Without case or accents, which SQLite cannot ignore by itself."""
    letters = unicodedata.normalize("NFKD", "\n".join(texts)).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


_in_gallery = select(table).where(table.c.gallery_id == bindparam("gallery_id"))
_by_id = _in_gallery.where(table.c.id == bindparam("id"))
_by_external_id = _in_gallery.where(table.c.external_id == bindparam("external_id"))
_insert = table.insert().returning(table)
_update = table.update().where(table.c.id == bindparam("subject_id")).returning(table)
_held = (
    select(table.c.id, table.c.external_id, table.c.name)
    .where(table.c.id.in_(bindparam("ids", expanding=True)))
    .with_for_update(read=True, key_share=True)
)


def get(connection: Connection, gallery_id: str, subject_id: str) -> Record:
    found = connection.execute(_by_id, {"gallery_id": gallery_id, "id": subject_id})
    row = found.mappings().first()
    if row is None:
        raise NotFound(
            "subject_not_found",
            "The gallery has no subject with this id. To find one by your own key, "
            "list the subjects with `external_id`.",
        )
    return row


def with_external_id(connection: Connection, gallery_id: str, external_id: str) -> Record | None:
    values = {"gallery_id": gallery_id, "external_id": external_id}
    return connection.execute(_by_external_id, values).mappings().first()


def hold(connection: Connection, subject_ids: Collection[str]) -> dict[str, Record]:
    """The names of those that still exist. None of them is erased until this transaction ends."""
    if not subject_ids:
        return {}
    rows = connection.execute(_held, {"ids": list(subject_ids)}).mappings()
    return {row["id"]: row for row in rows}


def page(
    connection: Connection,
    gallery_id: str,
    wanted: Slice,
    *,
    external_id: str | None = None,
    name: str | None = None,
    search: str | None = None,
    updated_since: datetime | None = None,
) -> tuple[Sequence[Record], str | None]:
    query = select(table).where(table.c.gallery_id == gallery_id)
    order = [table.c.id]
    if external_id is not None:
        query = query.where(table.c.external_id == external_id)
    if name is not None:
        query = query.where(table.c.name == name)
    for word in _searchable(search or "").split():
        query = query.where(table.c.search_text.contains(word, autoescape=True))
    if updated_since is not None:
        query = query.where(table.c.updated_at >= updated_since)
        order = [table.c.updated_at, table.c.id]
    return fetch_page(connection, query, order, wanted)


def external_ids(connection: Connection, gallery_id: str) -> Sequence[str]:
    query = select(table.c.external_id).where(table.c.gallery_id == gallery_id)
    return connection.scalars(query.order_by(table.c.external_id)).all()


def expired(connection: Connection, limit: int) -> Sequence[Record]:
    query = select(table.c.id, table.c.gallery_id).where(table.c.expires_at <= now())
    query = query.join(galleries.table).where(~galleries.is_hidden)
    return connection.execute(query.limit(limit)).mappings().all()


def insert(connection: Connection, gallery_id: str, **values: Any) -> Record:
    moment = now()
    values |= {
        "id": new_id(),
        "gallery_id": gallery_id,
        "search_text": _searchable(values["name"], values["external_id"]),
        "created_at": moment,
        "updated_at": moment,
    }
    return connection.execute(_insert, values).mappings().one()


def update(connection: Connection, subject: Record, **values: Any) -> Record:
    merged = {**subject, **values}
    values |= {
        "search_text": _searchable(merged["name"], merged["external_id"]),
        "updated_at": now(),
    }
    return connection.execute(_update, {"subject_id": subject["id"], **values}).mappings().one()


def delete(connection: Connection, subject_id: str) -> None:
    connection.execute(table.delete().where(table.c.id == subject_id))
