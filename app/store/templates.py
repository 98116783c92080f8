"""Templates, and the tombstones by which an index learns what has gone.

A template never changes. Its id is the gallery's revision when it was made, so ids are never
reused, and the changes since a revision are the templates and tombstones above it.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    ForeignKey,
    LargeBinary,
    Row,
    Table,
    Text,
    bindparam,
    func,
    select,
)

from app.store import galleries, subjects
from app.store.paging import Record
from app.store.schema import Id, UtcTime, metadata, now

table = Table(
    "templates",
    metadata,
    Column("gallery_id", Id, ForeignKey("galleries.id", ondelete="CASCADE"), primary_key=True),
    Column("id", BigInteger, primary_key=True),
    Column(
        "subject_id", Id, ForeignKey("subjects.id", ondelete="CASCADE"), nullable=False, index=True
    ),
    Column("model", Text, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

tombstones = Table(
    "template_tombstones",
    metadata,
    Column("gallery_id", Id, ForeignKey("galleries.id", ondelete="CASCADE"), primary_key=True),
    Column("revision", BigInteger, primary_key=True),
    Column("template_id", BigInteger, nullable=False),
    Column("created_at", UtcTime, nullable=False, index=True),
)

_chosen = (table.c.gallery_id == bindparam("gallery_id")) & table.c.id.in_(
    bindparam("ids", expanding=True)
)
_insert = table.insert()
_data = select(table.c.id, table.c.data).where(_chosen)
_owners = (
    select(
        table.c.id.label("template_id"),
        subjects.table.c.id,
        subjects.table.c.external_id,
        subjects.table.c.name,
    )
    .join_from(table, subjects.table)
    .where(_chosen)
)
_withdraw = (
    table.delete().where(table.c.subject_id == bindparam("subject_id")).returning(table.c.id)
)
_added = (
    select(table.c.id, table.c.data)
    .where(table.c.gallery_id == bindparam("gallery_id"), table.c.model == bindparam("model"))
    .where(table.c.id > bindparam("revision"))
    .order_by(table.c.id)
    .limit(bindparam("batch"))
)
_removed = select(tombstones.c.template_id).where(
    tombstones.c.gallery_id == bindparam("gallery_id"),
    tombstones.c.revision > bindparam("revision"),
    tombstones.c.template_id <= bindparam("revision"),
)


def insert(
    connection: Connection, gallery_id: str, subject_id: str, model: str, data: bytes
) -> None:
    values = {"gallery_id": gallery_id, "subject_id": subject_id, "model": model, "data": data}
    template_id = galleries.next_revision(connection, gallery_id)
    connection.execute(_insert, {"id": template_id, **values})


def withdraw(connection: Connection, gallery_id: str, subject_id: str) -> None:
    """Remove the subject's template, and any that a rebuild has made ready."""
    for template_id in connection.scalars(_withdraw, {"subject_id": subject_id}).all():
        tombstone = {
            "gallery_id": gallery_id,
            "revision": galleries.next_revision(connection, gallery_id),
            "template_id": template_id,
            "created_at": now(),
        }
        connection.execute(tombstones.insert(), tombstone)


def delete_unused(connection: Connection, subject_id: str, *, but: str) -> None:
    """The subject's templates of other models, which no index holds."""
    connection.execute(table.delete().where(table.c.subject_id == subject_id, table.c.model != but))


def delete_gallery_unused(connection: Connection, gallery_id: str, *, but: str) -> None:
    connection.execute(table.delete().where(table.c.gallery_id == gallery_id, table.c.model != but))


def count(connection: Connection, gallery_id: str, model: str) -> int:
    query = select(func.count()).where(table.c.gallery_id == gallery_id, table.c.model == model)
    return connection.scalar(query) or 0


def of_subject(connection: Connection, subject_id: str, model: str) -> Record | None:
    query = select(table.c.id, table.c.data).where(
        table.c.subject_id == subject_id, table.c.model == model
    )
    return connection.execute(query).mappings().first()


def load(connection: Connection, gallery_id: str, ids: Sequence[int]) -> dict[int, bytes]:
    rows = connection.execute(_data, {"gallery_id": gallery_id, "ids": [int(i) for i in ids]})
    return {row.id: row.data for row in rows}


def owners(connection: Connection, gallery_id: str, ids: Sequence[int]) -> dict[int, Record]:
    """The subject's id, external id and name for each template."""
    rows = connection.execute(_owners, {"gallery_id": gallery_id, "ids": [int(i) for i in ids]})
    return {row["template_id"]: row for row in rows.mappings()}


def added_since(
    connection: Connection, gallery_id: str, model: str, revision: int, batch: int
) -> Iterator[Sequence[Row[int, Any]]]:
    """Batches of (id, data)."""
    wanted = {"gallery_id": gallery_id, "model": model, "batch": batch}
    while rows := connection.execute(_added, wanted | {"revision": revision}).all():
        yield rows
        if len(rows) < batch:
            return
        revision = rows[-1].id


def removed_since(connection: Connection, gallery_id: str, revision: int) -> list[int]:
    """Those that existed at `revision` and have gone since."""
    return list(connection.scalars(_removed, {"gallery_id": gallery_id, "revision": revision}))


def old_tombstones(connection: Connection, before: datetime) -> list[tuple[str, int]]:
    """For each gallery that has some, its id and the revision of the last."""
    query = (
        select(tombstones.c.gallery_id, func.max(tombstones.c.revision))
        .where(tombstones.c.created_at < before)
        .group_by(tombstones.c.gallery_id)
    )
    return [(row[0], row[1]) for row in connection.execute(query)]


def forget_tombstones(connection: Connection, gallery_id: str, revision: int) -> None:
    if galleries.current(connection, gallery_id, lock=True).forgotten_revision < revision:
        galleries.update(connection, gallery_id, forgotten_revision=revision)
    connection.execute(
        tombstones.delete().where(
            tombstones.c.gallery_id == gallery_id, tombstones.c.revision <= revision
        )
    )
