"""The MQTT topics at which a broker retains a message about a subject or a camera.

A row outlives its owner, however that is deleted, and then stands for a message to clear.
"""

from collections.abc import Collection, Sequence

from sqlalchemy import Column, Connection, ForeignKey, Index, Table, Text, select

from app.store.schema import Id, metadata
from app.store.upserts import upsert

table = Table(
    "retained_topics",
    metadata,
    Column("topic", Text, primary_key=True),
    Column("subject_id", Id, ForeignKey("subjects.id", ondelete="SET NULL")),
    Column("camera_id", Id, ForeignKey("cameras.id", ondelete="SET NULL")),
    Index(None, "subject_id", "camera_id"),
)


def note(connection: Connection, topic: str, **owner: str) -> None:
    connection.execute(
        upsert(connection, table).values(topic=topic, **owner).on_conflict_do_nothing()
    )


def orphans(connection: Connection, limit: int) -> Sequence[str]:
    query = select(table.c.topic).where(table.c.subject_id.is_(None), table.c.camera_id.is_(None))
    return connection.scalars(query.limit(limit)).all()


def forget(connection: Connection, topics: Collection[str]) -> None:
    connection.execute(table.delete().where(table.c.topic.in_(topics)))
