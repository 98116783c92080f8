"""The outbox. It holds no names, and a subject's events go with the subject, by cascade.

A search writes its events without a position. Transactions commit in another order than they
begin, so positions are given afterwards, under one lock: a reader that has seen a position has
seen all before it.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Connection,
    ForeignKey,
    Select,
    Table,
    Text,
    bindparam,
    select,
)

from app.store import galleries, subjects
from app.store.paging import Record, Slice, fetch_page
from app.store.schema import Id, UtcTime, first_id_at, metadata
from app.store.upserts import upsert

table = Table(
    "events",
    metadata,
    Column("id", Id, primary_key=True),
    Column("position", BigInteger, index=True),
    Column("face_id", Id, nullable=False),
    Column("gallery_id", Id, ForeignKey("galleries.id", ondelete="CASCADE"), nullable=False),
    # For `possible`, the nearest subject.
    Column("subject_id", Id, ForeignKey("subjects.id", ondelete="CASCADE"), index=True),
    Column("camera_id", Id),
    Column("decision", Text, nullable=False),
    Column("source", Text),
    Column("created_at", UtcTime, nullable=False),
    Column("facts", JSON, nullable=False),
)

marks = Table(
    "event_marks",
    metadata,
    Column("name", Text, primary_key=True),
    Column("position", BigInteger, nullable=False),
)
HEAD = "head"
"""The mark of the last position given."""

described = (
    select(
        table,
        galleries.table.c.name.label("gallery"),
        subjects.table.c.external_id,
        subjects.table.c.name,
    )
    .join_from(table, galleries.table)
    .outerjoin(subjects.table, subjects.table.c.id == table.c.subject_id)
)
_insert = table.insert()
_unplaced = select(table.c.id).where(table.c.position.is_(None))
_any_unplaced = _unplaced.limit(1)
_mark = select(marks.c.position).where(marks.c.name == bindparam("name"))
_place = table.update().where(table.c.id == bindparam("event_id"))


@dataclass(frozen=True)
class Filter:
    """None lets all through."""

    galleries: Collection[str] | None = None
    decisions: Collection[str] | None = None
    sources: Collection[str] | None = None

    def applied(self, query: Select[*tuple[Any, ...]]) -> Select[*tuple[Any, ...]]:
        columns = (galleries.table.c.name, table.c.decision, table.c.source)
        for column, allowed in zip(columns, vars(self).values(), strict=True):
            if allowed is not None:
                query = query.where(column.in_(allowed))
        return query


def insert(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        connection.execute(_insert, rows)


def any_unplaced(connection: Connection) -> bool:
    return connection.execute(_any_unplaced).first() is not None


def place(connection: Connection, limit: int) -> tuple[int, int]:
    """Gives positions to committed events. Returns the head before and after."""
    locking = upsert(connection, marks).values(name=HEAD, position=0)
    locking = locking.on_conflict_do_update(index_elements=["name"], set_={"name": HEAD})
    head: int = connection.execute(locking.returning(marks.c.position)).scalar_one()
    # A locked row is being erased, and waiting for it could deadlock.
    query = _unplaced.order_by(table.c.id).limit(limit).with_for_update(skip_locked=True)
    if ids := connection.scalars(query).all():
        places = [{"event_id": id_, "position": n} for n, id_ in enumerate(ids, head + 1)]
        connection.execute(_place, places)
        set_mark(connection, HEAD, head + len(ids))
    return head, head + len(ids)


def mark(connection: Connection, name: str) -> int | None:
    position: int | None = connection.scalar(_mark, {"name": name})
    return position


def set_mark(connection: Connection, name: str, position: int) -> None:
    statement = upsert(connection, marks).values(name=name, position=position)
    connection.execute(
        statement.on_conflict_do_update(index_elements=["name"], set_={"position": position})
    )


def between(connection: Connection, after: int, up_to: int, wanted: Filter) -> Sequence[Record]:
    query = wanted.applied(described).where(table.c.position > after, table.c.position <= up_to)
    return connection.execute(query.order_by(table.c.position)).mappings().all()


def first_position_after(connection: Connection, position: int) -> int | None:
    query = select(table.c.position).where(table.c.position > position)
    first: int | None = connection.scalar(query.order_by(table.c.position).limit(1))
    return first


def page(
    connection: Connection, wanted: Slice, only: Filter
) -> tuple[Sequence[Record], str | None]:
    """Newest first."""
    query = only.applied(described).where(table.c.position + 0 > 0)  # + 0: go by the id's index
    return fetch_page(connection, query, [table.c.id], wanted, newest_first=True)


def of_subject(connection: Connection, subject_id: str) -> Sequence[Record]:
    query = described.where(table.c.subject_id == subject_id, table.c.position.is_not(None))
    return connection.execute(query.order_by(table.c.position)).mappings().all()


def of_camera_since(connection: Connection, camera_id: str, moment: datetime) -> Sequence[Record]:
    query = select(table).where(table.c.id >= first_id_at(moment), table.c.camera_id == camera_id)
    return connection.execute(query.order_by(table.c.id)).mappings().all()


def delete_before(connection: Connection, moment: datetime, limit: int) -> int:
    old = select(table.c.id).where(table.c.id < first_id_at(moment)).limit(limit)
    return connection.execute(table.delete().where(table.c.id.in_(old))).rowcount
