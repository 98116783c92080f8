"""Jobs, and the leases by which one process at a time works on each.

Every write for a job names its lease. A process that has lost the lease, however it came to,
therefore changes nothing.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Connection,
    Double,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    bindparam,
    func,
    select,
)

from app.store import galleries
from app.store.paging import Record, Slice, fetch_page
from app.store.schema import Id, UtcTime, metadata, new_id, now

ACTIVE = ("queued", "running")

table = Table(
    "jobs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("gallery_id", Id, ForeignKey("galleries.id", ondelete="CASCADE"), nullable=False),
    Column("kind", Text, nullable=False),
    Column("state", Text, nullable=False, default="queued"),
    Column("key_id", Id, nullable=False),
    Column("idempotency", Text, unique=True),  # a hash of the key's id and its idempotency key
    Column("fingerprint", Text, nullable=False),
    Column("options", JSON, nullable=False),
    Column("uploads", JSON, nullable=False),  # for each field of the form, its files' hashes
    Column("lease_id", Id),
    Column("due_at", UtcTime, nullable=False),  # when a process may take it, or take it over
    Column("tries", Integer, nullable=False, default=0),  # since its last checkpoint
    Column("checkpoint", JSON(none_as_null=True)),
    Column("done", Double, nullable=False, default=0),
    Column("total", Double),
    Column("result_count", Integer, nullable=False, default=0),
    Column("counts", JSON, nullable=False, default=dict),
    Column("report", JSON, nullable=False, default=dict),
    Column("error", JSON(none_as_null=True)),
    Column("created_at", UtcTime, nullable=False),
    Column("started_at", UtcTime),
    Column("ended_at", UtcTime),
    Index(None, "state", "id"),
    Index(None, "gallery_id", "id"),
    Index(None, "key_id", "id"),
)

_described = select(table, galleries.table.c.name.label("gallery")).join_from(
    table, galleries.table
)
_active = table.c.state.in_(ACTIVE)
_under_lease = table.update().where(
    table.c.id == bindparam("job_id"), table.c.lease_id == bindparam("held_lease_id")
)


def _due() -> ColumnElement[bool]:
    return _active & (table.c.due_at <= now())


def insert(connection: Connection, **values: Any) -> None:
    connection.execute(table.insert(), {"created_at": now(), "due_at": now(), **values})


def find(connection: Connection, **equal: str) -> Record | None:
    query = _described.where(*(table.c[column] == value for column, value in equal.items()))
    return connection.execute(query.order_by(table.c.id.desc()).limit(1)).mappings().first()


def page(
    connection: Connection,
    wanted: Slice,
    *,
    within: Collection[str] | None,
    gallery: str | None = None,
    **equal: str | None,
) -> tuple[Sequence[Record], str | None]:
    """Newest first. `within` names the only galleries that may show."""
    query = _described.where(*(table.c[k] == v for k, v in equal.items() if v is not None))
    if within is not None:
        query = query.where(galleries.table.c.name.in_(within))
    if gallery is not None:
        query = query.where(galleries.table.c.name == gallery)
    return fetch_page(connection, query, [table.c.id], wanted, newest_first=True)


def active_ids(connection: Connection) -> set[str]:
    return set(connection.scalars(select(table.c.id).where(_active)))


def count_due(connection: Connection) -> int:
    return connection.scalar(select(func.count()).where(_due())) or 0


def claim(connection: Connection, until: datetime) -> Record | None:
    """Lease the oldest job that is waiting, or whose lease has run out."""
    oldest = select(table.c.id).where(_due()).order_by(table.c.id).limit(1)
    job_id = connection.scalar(oldest.with_for_update(skip_locked=True, key_share=True))
    if job_id is None:
        return None
    taken = table.update().where(table.c.id == job_id)
    connection.execute(
        taken.values(
            state="running",
            lease_id=new_id(),
            due_at=until,
            tries=table.c.tries + 1,
            started_at=func.coalesce(table.c.started_at, bindparam("moment", now(), UtcTime)),
        )
    )
    return find(connection, id=job_id)


def update_leased(connection: Connection, job: Record, **values: Any) -> bool:
    """False if the lease with which `job` was claimed is no longer the job's."""
    lease = {"job_id": job["id"], "held_lease_id": job["lease_id"]}
    return connection.execute(_under_lease, lease | values).rowcount == 1


def ending(state: str) -> dict[str, Any]:
    return {"state": state, "ended_at": now(), "lease_id": None, "checkpoint": None, "error": None}


def cancel(connection: Connection, job_id: str) -> bool:
    """False if it had ended already."""
    statement = table.update().where(table.c.id == job_id, _active)
    return connection.execute(statement, ending("cancelled")).rowcount == 1


def delete(connection: Connection, job_id: str) -> None:
    connection.execute(table.delete().where(table.c.id == job_id))


def ended_before(connection: Connection, gallery_id: str, moment: datetime) -> Sequence[str]:
    old = select(table.c.id).where(table.c.gallery_id == gallery_id, table.c.ended_at < moment)
    return connection.scalars(old).all()
