"""Backups. One is a SQLite file whatever the store, so migrations keep old ones readable."""

import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, exc, func, inspect, select

from app.errors import Conflict, InvalidInput
from app.store.database import Database, sqlite_url
from app.store.migrate import migrate
from app.store.schema import whole_schema

BATCH_ROWS = 500
OnProgress = Callable[[int, int], None]
"""Takes the rows copied and the rows in all."""


def back_up(database: Database, file: Path, on_progress: OnProgress) -> None:
    """Copy one consistent view, while the service goes on writing."""
    if file.exists():
        raise Conflict("file_exists", f"{file} exists already; a backup never overwrites.")
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".limen-") as folder:
        partial = Path(folder, "backup")
        partial.touch(mode=0o600)
        if database.file:
            database.copy_sqlite(partial)
        else:
            with closing(Database(sqlite_url(partial))) as copy:
                migrate(copy)
                with database.read() as source, copy.write() as target:
                    _copy(source, target, on_progress)
        with partial.open("r+b") as written:
            os.fsync(written.fileno())
        partial.rename(file)


def restore(database: Database, file: Path, scratch: Path, on_progress: OnProgress) -> None:
    """All or nothing, into an empty store. The backup itself is left untouched."""
    migrate(database)
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        upgraded = shutil.copyfile(file, Path(folder, "backup"))
        with closing(Database(sqlite_url(upgraded))) as backup:
            _check(backup, file)
            migrate(backup)
            with backup.read() as source, database.write() as target:
                if _row_count(target):
                    raise Conflict(
                        "store_not_empty",
                        "The store holds data already. Restore into a new data folder or database.",
                    )
                _copy(source, target, on_progress)


def _check(backup: Database, file: Path) -> None:
    try:
        with backup.read() as connection:
            whole = connection.exec_driver_sql("PRAGMA quick_check").scalar() == "ok"
            if whole and inspect(connection).has_table("galleries"):
                return
    except exc.DatabaseError:
        pass
    raise InvalidInput("invalid_backup", f"{file} is not a backup of Limen, or is damaged.")


def _row_count(connection: Connection) -> int:
    tables = whole_schema().sorted_tables
    return sum(connection.scalar(select(func.count()).select_from(t)) or 0 for t in tables)


def _copy(source: Connection, target: Connection, on_progress: OnProgress) -> None:
    done, total = 0, _row_count(source)
    for table in whole_schema().sorted_tables:
        rows = source.execute(select(table).execution_options(yield_per=BATCH_ROWS)).mappings()
        for batch in rows.partitions():
            target.execute(table.insert(), [dict(row) for row in batch])
            done += len(batch)
            on_progress(done, total)
