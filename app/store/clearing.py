"""Deletes a gallery in two steps, so that a large one holds up no other gallery's searches.

One transaction takes it out of use. Its rows then go in short ones, which a purge finishes if the
process dies meanwhile.
"""

from sqlalchemy import Connection, select

from app.store import cameras, events, galleries, jobs, sightings, subjects
from app.store.database import Database

ROWS_A_TRANSACTION = 250


def take_out_of_use(connection: Connection, gallery_id: str) -> None:
    galleries.hide(connection, gallery_id)
    # These can be reached without their gallery's name.
    for table in (cameras.table, jobs.table, events.table):
        connection.execute(table.delete().where(table.c.gallery_id == gallery_id))


def clear_away(database: Database) -> None:
    """All galleries that are out of use."""
    database.write_in_turns(_delete_some)


def _delete_some(connection: Connection) -> bool:
    hidden = select(galleries.table.c.id).where(galleries.is_hidden)
    if (gallery_id := connection.scalar(hidden.limit(1).with_for_update())) is None:
        return False
    for table in (sightings.table, subjects.table):
        some = select(table.c.id).where(table.c.gallery_id == gallery_id).limit(ROWS_A_TRANSACTION)
        if connection.execute(table.delete().where(table.c.id.in_(some))).rowcount:
            return True
    connection.execute(galleries.table.delete().where(galleries.table.c.id == gallery_id))
    return True
