"""What all tables share: their metadata, ids and times."""

import importlib
import pkgutil
import secrets
import time
from datetime import UTC, datetime

from sqlalchemy import DateTime, Dialect, MetaData, String, TypeDecorator

import app.store

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

Id = String(32)


def whole_schema() -> MetaData:
    """The metadata with every module's tables in it."""
    for module in pkgutil.iter_modules(app.store.__path__):
        importlib.import_module(f"app.store.{module.name}")
    return metadata


def now() -> datetime:
    return datetime.now(UTC)


def new_id() -> str:
    """An unguessable id that sorts by time, so one index serves paging and expiry."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(9)}"


def first_id_at(moment: datetime) -> str:
    """Sorts before every id made at or after `moment`, and after every earlier one."""
    microseconds = min(max(round(moment.timestamp() * 1e6), 0), 16**14 - 1)
    return f"{microseconds:014x}"


class UtcTime(TypeDecorator[datetime]):
    """Stored without a zone, since SQLite has none."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC).replace(tzinfo=None) if value else None

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.replace(tzinfo=UTC) if value else None
