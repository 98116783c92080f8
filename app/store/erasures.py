"""A note of each erasure whose bytes may still lie in the database's files."""

from datetime import datetime

from sqlalchemy import Column, Connection, Table, select

from app.store import clearing
from app.store.database import Database
from app.store.schema import Id, first_id_at, metadata, new_id, now

table = Table("unpurged_erasures", metadata, Column("id", Id, primary_key=True))


def note(connection: Connection) -> None:
    connection.execute(table.insert(), {"id": new_id()})


def any_before(connection: Connection, moment: datetime) -> bool:
    query = select(table.c.id).where(table.c.id < first_id_at(moment)).limit(1)
    return connection.execute(query).first() is not None


def purge(database: Database) -> None:
    # Notes go only after the scrub, so that one cut short is tried again.
    started = first_id_at(now())
    clearing.clear_away(database)
    database.scrub()
    with database.write() as connection:
        connection.execute(table.delete().where(table.c.id < started))
