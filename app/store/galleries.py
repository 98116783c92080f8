"""Galleries. A gallery's row is also the lock on everything in it."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Connection,
    Double,
    Integer,
    Table,
    Text,
    bindparam,
    select,
)

from app.errors import NotFound
from app.options import DetectorName, Recipe
from app.store.paging import Slice, fetch_page
from app.store.schema import Id, UtcTime, metadata

table = Table(
    "galleries",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("detector", Text, nullable=False),
    Column("descriptor", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("augment", Boolean, nullable=False),
    Column("next_recipe", JSON(none_as_null=True)),
    Column("max_false_match_rate", Double, nullable=False),
    Column("site_fit", JSON(none_as_null=True)),
    Column("calibration", JSON(none_as_null=True)),
    Column("reviews_required", Integer, nullable=False),
    Column("sighting_retention_days", Integer),
    Column("revision", BigInteger, nullable=False, default=0),
    Column("cohort_revision", BigInteger, nullable=False, default=0),
    Column("forgotten_revision", BigInteger, nullable=False, default=0),
    Column("subject_count", BigInteger, nullable=False, default=0),
    Column("created_at", UtcTime, nullable=False),
)


def model_name(recipe: Recipe, version: str) -> str:
    """Labels stored features. Only features of one label are ever compared."""
    return f"{recipe.descriptor}/{recipe.detector}/{version}{'+augment' if recipe.augment else ''}"


@dataclass(frozen=True)
class GalleryRow:
    id: str
    name: str
    detector: DetectorName
    descriptor: str
    version: str
    augment: bool
    next_recipe: dict[str, Any] | None
    """The recipe to which the gallery is being rebuilt."""
    max_false_match_rate: float
    site_fit: dict[str, Any] | None
    calibration: dict[str, Any] | None
    """The report that came with `site_fit`."""
    reviews_required: int
    sighting_retention_days: int | None
    revision: int
    cohort_revision: int
    forgotten_revision: int
    """Tombstones up to here are gone, so an index that is further behind must load afresh."""
    subject_count: int
    created_at: datetime

    @property
    def recipe(self) -> Recipe:
        """For enrolment."""
        return Recipe(self.detector, self.descriptor, self.augment)

    @property
    def probe_recipe(self) -> Recipe:
        return Recipe(self.detector, self.descriptor)

    @property
    def model(self) -> str:
        return model_name(self.recipe, self.version)


_HIDDEN = "deleted/"
"""Starts the name of a gallery whose rows are being cleared away. No user's name has a slash."""
is_hidden = table.c.name.startswith(_HIDDEN)

_present = select(table).where(~is_hidden)
_by_name = _present.where(table.c.name == bindparam("name"))
_by_id = _present.where(table.c.id == bindparam("id"))
_locked = _by_id.with_for_update(key_share=True)
_held = _by_id.with_only_columns(table.c.id).with_for_update(read=True, key_share=True)
_update = table.update().where(table.c.id == bindparam("gallery_id"))
_count_subjects = _update.values(subject_count=table.c.subject_count + bindparam("change"))
_raise_revision = _update.values(revision=table.c.revision + 1).returning(table.c.revision)


def named(connection: Connection, name: str) -> GalleryRow:
    row = connection.execute(_by_name, {"name": name}).first()
    if row is None:
        raise NotFound("gallery_not_found", f"There is no gallery named {name!r}.")
    return GalleryRow(*row)


def current(connection: Connection, gallery_id: str, *, lock: bool = False) -> GalleryRow:
    """With `lock`, no other transaction changes the gallery until this one ends."""
    row = connection.execute(_locked if lock else _by_id, {"id": gallery_id}).first()
    if row is None:
        raise _just_deleted()
    return GalleryRow(*row)


def hold(connection: Connection, gallery_id: str) -> None:
    """The gallery is not deleted until this transaction ends. Others may still change it.

    Take any lock on it first: afterwards, that could deadlock with a deletion.
    """
    if connection.execute(_held, {"id": gallery_id}).first() is None:
        raise _just_deleted()


def _just_deleted() -> NotFound:
    return NotFound("gallery_not_found", "The gallery has just been deleted.")


def locked(connection: Connection, name: str) -> GalleryRow:
    return current(connection, named(connection, name).id, lock=True)


def every(connection: Connection) -> list[GalleryRow]:
    return [GalleryRow(*row) for row in connection.execute(_present)]


def page(
    connection: Connection, wanted: Slice, names: Collection[str] | None
) -> tuple[list[GalleryRow], str | None]:
    query = _present if names is None else _present.where(table.c.name.in_(names))
    rows, cursor = fetch_page(connection, query, [table.c.name], wanted)
    return [GalleryRow(**row) for row in rows], cursor


def insert(connection: Connection, **values: Any) -> None:
    connection.execute(table.insert(), values)


def update(connection: Connection, gallery_id: str, **values: Any) -> None:
    connection.execute(_update, {"gallery_id": gallery_id, **values})


def count_subjects(connection: Connection, gallery_id: str, change: int) -> None:
    connection.execute(_count_subjects, {"gallery_id": gallery_id, "change": change})


def next_revision(connection: Connection, gallery_id: str) -> int:
    return int(connection.execute(_raise_revision, {"gallery_id": gallery_id}).scalar_one())


def hide(connection: Connection, gallery_id: str) -> None:
    update(connection, gallery_id, name=_HIDDEN + gallery_id)
