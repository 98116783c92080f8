"""Brings a database to the current schema."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, func, select

from app.errors import Conflict
from app.store.database import Database

MIGRATION_LOCK = int.from_bytes(b"limen")


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    folder = Path(__file__).with_name("migrations")
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    return config


def migrate(database: Database) -> None:
    """One transaction under a lock, so several processes may start at once."""
    with database.write() as connection:
        if not database.file:
            connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
        try:
            command.upgrade(alembic_config(connection), "heads")
        except CommandError as error:
            raise Conflict(
                "newer_database", f"This data was written by a newer release of Limen. {error}"
            ) from error
