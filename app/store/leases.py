"""Duties that one process at a time performs. Another takes over once a lease runs out."""

from datetime import timedelta

from sqlalchemy import Column, Connection, Table, Text, or_, select

from app.store.schema import Id, UtcTime, metadata, now
from app.store.upserts import upsert

table = Table(
    "leases",
    metadata,
    Column("duty", Text, primary_key=True),
    Column("holder", Id, nullable=False),
    Column("expires_at", UtcTime, nullable=False),
)


def take(connection: Connection, duty: str, holder: str, seconds: float) -> bool:
    """Takes or renews it. If so, nobody else can until this transaction ends."""
    values = {"holder": holder, "expires_at": now() + timedelta(seconds=seconds)}
    free = or_(table.c.holder == holder, table.c.expires_at < now())
    statement = upsert(connection, table).values(duty=duty, **values)
    taking = statement.on_conflict_do_update(index_elements=["duty"], set_=values, where=free)
    return connection.execute(taking.returning(table.c.duty)).first() is not None


def held(connection: Connection) -> set[str]:
    return set(connection.scalars(select(table.c.duty).where(table.c.expires_at >= now())))


def release(connection: Connection, duty: str, holder: str) -> None:
    connection.execute(table.delete().where(table.c.duty == duty, table.c.holder == holder))
