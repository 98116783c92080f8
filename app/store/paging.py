"""Keyset paging: a deep page costs the same as the first."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import AwareDatetime, TypeAdapter
from pydantic_core import to_json
from sqlalchemy import Column, Connection, RowMapping, Select, literal, tuple_

from app.errors import InvalidInput
from app.store.schema import UtcTime

Record = RowMapping


@dataclass(frozen=True)
class Slice:
    limit: int = 100
    cursor: str | None = None


def fetch_page(
    connection: Connection,
    query: Select[*tuple[Any, ...]],
    order: Sequence[Column[Any]],
    wanted: Slice,
    *,
    newest_first: bool = False,
) -> tuple[Sequence[Record], str | None]:
    """The rows of one page, and the cursor of the next. `order` ends in a unique column."""
    if wanted.cursor:
        position, last = tuple_(*order), tuple_(*_decode(wanted.cursor, order))
        query = query.where(position < last if newest_first else position > last)
    query = query.order_by(*(column.desc() if newest_first else column for column in order))
    rows = connection.execute(query.limit(wanted.limit + 1)).mappings().all()
    if len(rows) <= wanted.limit:
        return rows, None
    key = to_json([rows[-2][column.name] for column in order])
    return rows[:-1], base64.urlsafe_b64encode(key).decode().rstrip("=")


_strings = TypeAdapter(list[str])
_moment: TypeAdapter[datetime] = TypeAdapter(AwareDatetime)


def _decode(cursor: str, order: Sequence[Column[Any]]) -> list[Any]:
    try:
        values = _strings.validate_json(base64.urlsafe_b64decode(cursor + "=="))
        if not all(value.isprintable() for value in values):
            raise ValueError(cursor)
        return [
            literal(
                _moment.validate_python(value) if isinstance(column.type, UtcTime) else value,
                column.type,
            )
            for value, column in zip(values, order, strict=True)
        ]
    except ValueError:
        raise InvalidInput(
            "invalid_cursor", "`cursor` must be the `next` of an earlier page of this list."
        ) from None
