"""Deletes a gallery in two steps, so that a large one holds up no other gallery's searches.

One transaction takes it out of use. Its rows then go in short ones, which a purge finishes if the
process dies meanwhile.
"""

import time

from sqlalchemy import Connection, select

from app.store import cameras, events, galleries, jobs, sightings, subjects
from app.store.database import Database

ROWS_A_TRANSACTION = 250
OTHERS_TURN_S = 0.002
"""Without a pause, this thread would win SQLite's one writer again and again."""


def take_out_of_use(connection: Connection, gallery_id: str) -> None:
    galleries.hide(connection, gallery_id)
    # These can be reached without their gallery's name.
    for table in (cameras.table, jobs.table, events.table):
        connection.execute(table.delete().where(table.c.gallery_id == gallery_id))


def clear_away(database: Database) -> None:
    """All galleries that are out of use."""
    while True:
        with database.write(flush=False) as connection:
            hidden = select(galleries.table.c.id).where(galleries.is_hidden)
            if (gallery_id := connection.scalar(hidden.limit(1).with_for_update())) is None:
                return
            _delete_some(connection, gallery_id)
        time.sleep(OTHERS_TURN_S)


def _delete_some(connection: Connection, gallery_id: str) -> None:
    for table in (sightings.table, subjects.table):
        some = select(table.c.id).where(table.c.gallery_id == gallery_id).limit(ROWS_A_TRANSACTION)
        if connection.execute(table.delete().where(table.c.id.in_(some))).rowcount:
            return
    connection.execute(galleries.table.delete().where(galleries.table.c.id == gallery_id))
