"""Cameras, with the status that their watcher last reported."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    Double,
    ForeignKey,
    Integer,
    Table,
    Text,
    select,
)

from app.errors import NotFound
from app.store import galleries
from app.store.paging import Record, Slice, fetch_page
from app.store.schema import Id, UtcTime, metadata, new_id, now

table = Table(
    "cameras",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("url", Text, nullable=False),
    Column("gallery_id", Id, ForeignKey("galleries.id", ondelete="CASCADE"), nullable=False),
    Column("zone", JSON(none_as_null=True)),
    Column("min_face_px", Integer),
    Column("cooldown_s", Double, nullable=False),
    Column("enabled", Boolean, nullable=False),
    Column("status", JSON, nullable=False, default=dict),
    Column("created_at", UtcTime, nullable=False),
)

_described = select(
    table,
    galleries.table.c.name.label("gallery"),
    galleries.table.c.detector,
    galleries.table.c.descriptor,
    galleries.table.c.version,
).join_from(table, galleries.table)


def get(connection: Connection, camera_id: str) -> Record:
    row = connection.execute(_described.where(table.c.id == camera_id)).mappings().first()
    if row is None:
        raise NotFound("camera_not_found", "There is no camera with this id.")
    return row


def every(connection: Connection) -> Sequence[Record]:
    return connection.execute(_described.order_by(table.c.id)).mappings().all()


def page(
    connection: Connection, wanted: Slice, within: Collection[str] | None
) -> tuple[Sequence[Record], str | None]:
    """`within` names the only galleries whose cameras may show."""
    query = _described if within is None else _described.where(galleries.table.c.name.in_(within))
    return fetch_page(connection, query, [table.c.name], wanted)


def insert(connection: Connection, **values: Any) -> str:
    camera_id = new_id()
    connection.execute(table.insert(), values | {"id": camera_id, "created_at": now()})
    return camera_id


def update(connection: Connection, camera_id: str, **values: Any) -> None:
    connection.execute(table.update().where(table.c.id == camera_id).values(values))


def delete(connection: Connection, camera_id: str) -> None:
    connection.execute(table.delete().where(table.c.id == camera_id))
