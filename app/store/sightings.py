"""Faces that ended in `match` or `possible`, with their crops."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    Connection,
    Double,
    ForeignKey,
    Index,
    LargeBinary,
    Table,
    Text,
    bindparam,
    exists,
    select,
)

from app.errors import NotFound
from app.faces.observed import Crop
from app.store import subjects
from app.store.paging import Record, Slice, fetch_page
from app.store.schema import Id, UtcTime, metadata, now

table = Table(
    "sightings",
    metadata,
    Column("id", Id, primary_key=True),
    Column("gallery_id", Id, ForeignKey("galleries.id", ondelete="CASCADE"), nullable=False),
    # For `possible`, the nearest subject.
    Column("subject_id", Id, ForeignKey("subjects.id", ondelete="CASCADE"), nullable=False),
    Column("identification_id", Id, nullable=False),
    Column("decision", Text, nullable=False),
    Column("source", Text),
    Column("reference", Text),
    Column("seen_at", UtcTime, nullable=False),
    Column("created_at", UtcTime, nullable=False),
    Column("evidence", JSON, nullable=False),
    Column("quality", Double, nullable=False),
    Column("review", Text, nullable=False, default="pending"),
    Column("reviews", JSON, nullable=False, default=list),
    Column("sample_id", Id, ForeignKey("samples.id", ondelete="SET NULL"), index=True),
    Index(None, "gallery_id", "seen_at", "id"),
    Index(None, "gallery_id", "review", "seen_at", "id"),
    Index(None, "gallery_id", "source", "seen_at", "id"),
    Index(None, "gallery_id", "reference", "seen_at", "id"),
    Index(None, "subject_id", "gallery_id", "seen_at", "id"),
    Index(None, "gallery_id", "created_at"),
)

crops = Table(
    "sighting_crops",
    metadata,
    Column("sighting_id", Id, ForeignKey("sightings.id", ondelete="CASCADE"), primary_key=True),
    Column("expires_at", UtcTime, index=True),  # set while the face may be a stranger's
    Column("points", JSON, nullable=False),
    Column("jpeg", LargeBinary, nullable=False),
)

_insert, _insert_crop = table.insert(), crops.insert()
_crop = select(crops.c.jpeg, crops.c.points).where(crops.c.sighting_id == bindparam("sighting_id"))
_described = select(
    table,
    subjects.table.c.external_id,
    subjects.table.c.name,
    subjects.table.c.thumbnail_sample_id,
    exists().where(crops.c.sighting_id == table.c.id).label("has_image"),
).join_from(table, subjects.table)


def insert(
    connection: Connection, values: dict[str, Any], crop: Crop, crop_expires_at: datetime | None
) -> None:
    connection.execute(_insert, values)
    connection.execute(
        _insert_crop,
        {
            "sighting_id": values["id"],
            "expires_at": crop_expires_at,
            "points": crop.points,
            "jpeg": crop.jpeg,
        },
    )


def get(connection: Connection, gallery_id: str, sighting_id: str) -> Record:
    query = _described.where(table.c.gallery_id == gallery_id, table.c.id == sighting_id)
    row = connection.execute(query).mappings().first()
    if row is None:
        raise NotFound("sighting_not_found", "The gallery has no sighting with this id.")
    return row


def page(
    connection: Connection,
    gallery_id: str,
    wanted: Slice,
    *,
    since: datetime | None = None,
    until: datetime | None = None,
    **equal: str | None,
) -> tuple[Sequence[Record], str | None]:
    """Newest first."""
    query = _described.where(table.c.gallery_id == gallery_id).where(
        *(table.c[column] == value for column, value in equal.items() if value is not None)
    )
    if since is not None:
        query = query.where(table.c.seen_at >= since)
    if until is not None:
        query = query.where(table.c.seen_at < until)
    return fetch_page(connection, query, [table.c.seen_at, table.c.id], wanted, newest_first=True)


def crop(connection: Connection, sighting_id: str) -> Crop:
    row = connection.execute(_crop, {"sighting_id": sighting_id}).first()
    if row is None:
        raise NotFound(
            "image_gone", "This sighting's image was deleted, as it may show a stranger."
        )
    return Crop(row.jpeg, row.points)


def update(connection: Connection, sighting_id: str, **values: Any) -> None:
    connection.execute(table.update().where(table.c.id == sighting_id).values(values))


def withdraw(connection: Connection, sighting_id: str) -> bool:
    """Makes way for a correction. False where a person has reviewed it, whose word then stands."""
    this = table.c.id == sighting_id
    if connection.scalar(select(table.c.reviews).where(this).with_for_update()):
        return False
    connection.execute(table.delete().where(this))
    return True


def keep_crop(connection: Connection, sighting_id: str) -> None:
    kept = crops.update().where(crops.c.sighting_id == sighting_id).values(expires_at=None)
    connection.execute(kept)


def delete_crop(connection: Connection, sighting_id: str) -> None:
    connection.execute(crops.delete().where(crops.c.sighting_id == sighting_id))


def delete_expired_crops(connection: Connection, limit: int) -> int:
    old = select(crops.c.sighting_id).where(crops.c.expires_at <= now()).limit(limit)
    return connection.execute(crops.delete().where(crops.c.sighting_id.in_(old))).rowcount


def delete_before(connection: Connection, gallery_id: str, moment: datetime, limit: int) -> int:
    old = select(table.c.id).where(table.c.gallery_id == gallery_id, table.c.created_at < moment)
    return connection.execute(table.delete().where(table.c.id.in_(old.limit(limit)))).rowcount
