"""Connections and transactions, alike on SQLite and PostgreSQL."""

import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from sqlalchemy import URL, Connection, create_engine, event, exc, make_url

from app.errors import InvalidInput, LimenError, StorageFull, Unavailable
from app.store import scrubbing

LOCK_WAIT_S = 30
OTHERS_TURN_S = 0.002
"""Without a pause, one thread would win SQLite's one writer again and again."""
POSTGRESQL_DISK_FULL = "53100"
POSTGRESQL_TIMEOUTS = {
    "connect_timeout": 3,
    # Without these, a query to a machine that has vanished would wait for many minutes.
    "keepalives_idle": 10,
    "keepalives_interval": 3,
    "keepalives_count": 3,
    "tcp_user_timeout": 20_000,
}
# A process that freezes in a transaction must not keep a gallery or a job locked.
POSTGRESQL_IDLE_LIMIT = f"SET LOCAL idle_in_transaction_session_timeout = '{LOCK_WAIT_S}s'"
SQLITE_PRAGMAS = (
    "journal_mode = WAL",
    "foreign_keys = ON",
    "secure_delete = ON",
    f"journal_size_limit = {64 * 1024**2}",
)


def sqlite_url(file: Path) -> URL:
    return URL.create("sqlite", database=str(file))


class Database:
    def __init__(self, url: str | URL) -> None:
        self.url = _supported(url)
        self.file = Path(self.url.database or "") if self.url.drivername == "sqlite" else None
        # SQLite's own wait for its one writer polls, and starves some; a lock queues them.
        self._writer = threading.Lock()
        self._scrubbing = threading.Lock()
        self._raw: BinaryIO | None = None
        """Stays open, since closing any handle on the file would drop SQLite's locks on it."""
        shared: dict[str, Any] = {"hide_parameters": True, "pool_timeout": LOCK_WAIT_S}
        if self.file:
            self.engine = create_engine(
                self.url,
                connect_args={"timeout": LOCK_WAIT_S, "isolation_level": None},
                pool_size=16,
                max_overflow=-1,
                pool_use_lifo=True,
                **shared,
            )
            event.listen(self.engine, "connect", _configure_sqlite)
        else:
            self.engine = create_engine(
                self.url,
                connect_args=POSTGRESQL_TIMEOUTS,
                pool_size=10,
                max_overflow=10,
                pool_pre_ping=True,
                **shared,
            )

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, fixed at its first query."""
        with self._connect() as connection:
            if self.file:
                _driver(connection).execute("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            with connection.begin():
                yield connection

    @contextmanager
    def write(self, *, flush: bool = True) -> Iterator[Connection]:
        """A transaction that commits at the end of the block.

        Without `flush`, SQLite's commit survives a crash of the process, but not a power cut.
        """
        with self._turn_to_write(), self._connect() as connection:
            if self.file:
                driver = _driver(connection)
                driver.execute(f"PRAGMA synchronous = {'FULL' if flush else 'NORMAL'}")
                driver.execute("BEGIN IMMEDIATE")
            with connection.begin():
                if not self.file:
                    connection.exec_driver_sql(POSTGRESQL_IDLE_LIMIT)
                yield connection

    def write_in_turns(self, step: Callable[[Connection], bool]) -> None:
        """Repeats `step` while it returns True, in transactions between which others write."""
        while True:
            with self.write(flush=False) as connection:
                if not step(connection):
                    return
            time.sleep(OTHERS_TURN_S)

    def scrub(self) -> None:
        """Leave no byte of deleted rows in SQLite's files. PostgreSQL vacuums by itself."""
        if self.file:
            with self._scrubbing:
                self._raw = self._raw or self.file.open("r+b", buffering=0)
                scrubbing.scrub(self._raw, self._throwaway_writer, LOCK_WAIT_S)

    def copy_sqlite(self, file: Path) -> None:
        """One consistent view, into an empty file."""
        with self._connect() as connection:
            _driver(connection).execute("VACUUM INTO ?", [str(file)])

    def close(self) -> None:
        self.engine.dispose()
        if self._raw:
            self._raw.close()

    @contextmanager
    def _throwaway_writer(self) -> Iterator[sqlite3.Connection]:
        with self._turn_to_write(), self._connect() as connection:
            try:
                yield _driver(connection)
            finally:
                connection.invalidate()

    @contextmanager
    def _turn_to_write(self) -> Iterator[None]:
        if not self.file:
            yield
            return
        if not self._writer.acquire(timeout=LOCK_WAIT_S):
            raise Unavailable("database_busy", "The database is busy. Try again shortly.")
        try:
            yield
        finally:
            self._writer.release()

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except exc.DBAPIError as error:
            away = isinstance(error, exc.OperationalError | exc.InterfaceError)
            if away or error.connection_invalidated:
                raise self._outage(error.orig) from error
            raise
        except (sqlite3.OperationalError, exc.TimeoutError) as error:
            raise self._outage(error) from error

    def _outage(self, cause: BaseException | None) -> LimenError:
        if (
            getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
            or getattr(cause, "sqlstate", None) == POSTGRESQL_DISK_FULL
            # With no room for its shared-memory file, SQLite reports only an I/O error.
            or (self.file and self.file.exists() and shutil.disk_usage(self.file).free < 65536)
        ):
            return StorageFull.of("the database")
        return Unavailable("database_unavailable", "The database cannot be used at the moment.")


def _supported(text: str | URL) -> URL:
    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        url = URL.create("")
    backend = url.get_backend_name()
    if backend in ("postgres", "postgresql"):
        return url.set(drivername="postgresql+psycopg")
    if backend == "sqlite" and url.database not in (None, "", ":memory:"):
        return url.set(drivername="sqlite")
    raise InvalidInput(
        "invalid_setting",
        "LIMEN_DATABASE_URL must be sqlite:///FILE or postgresql://USER:PASSWORD@HOST/DATABASE.",
    )


def _configure_sqlite(driver: sqlite3.Connection, _record: object) -> None:
    for pragma in SQLITE_PRAGMAS:
        driver.execute(f"PRAGMA {pragma}")


def _driver(connection: Connection) -> sqlite3.Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver
