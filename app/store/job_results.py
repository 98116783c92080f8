"""What jobs have found so far. A result that is about a subject is erased with that subject."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import JSON, Column, Connection, ForeignKey, Integer, Table, Text, select

from app.store import jobs, subjects
from app.store.paging import Record
from app.store.schema import Id, metadata

table = Table(
    "job_results",
    metadata,
    Column("job_id", Id, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("subject_id", Id, ForeignKey("subjects.id", ondelete="CASCADE"), index=True),
    # The external id that a file's folder stands for, even if nobody has it yet.
    Column("person", Text, index=True),
    Column("body", JSON, nullable=False),
)

_insert = table.insert()


def insert(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        connection.execute(_insert, rows)


def after(connection: Connection, job_id: str, number: int, limit: int) -> Sequence[Record]:
    query = select(table).where(table.c.job_id == job_id, table.c.number > number)
    return connection.execute(query.order_by(table.c.number).limit(limit)).mappings().all()


def forget_person(connection: Connection, gallery_id: str, subject_id: str) -> None:
    """Before an erasure: files that were refused when the subject did not exist bear its name."""
    person = select(subjects.table.c.external_id).where(subjects.table.c.id == subject_id)
    of_gallery = select(jobs.table.c.id).where(jobs.table.c.gallery_id == gallery_id)
    connection.execute(
        table.delete().where(
            table.c.person == person.scalar_subquery(), table.c.job_id.in_(of_gallery)
        )
    )
