"""Enrolled face crops and their features. A sample of no subject belongs to the cohort."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Connection,
    Double,
    ForeignKey,
    Index,
    LargeBinary,
    Result,
    Select,
    Table,
    Text,
    bindparam,
    exists,
    select,
)

from app.arrays import Floats
from app.errors import NotFound
from app.faces.observed import Crop, View
from app.store.paging import Record, Slice, fetch_page
from app.store.schema import Id, UtcTime, metadata, new_id, now

table = Table(
    "samples",
    metadata,
    Column("id", Id, primary_key=True),
    Column("gallery_id", Id, ForeignKey("galleries.id", ondelete="CASCADE"), nullable=False),
    Column("subject_id", Id, ForeignKey("subjects.id", ondelete="CASCADE")),
    Column("origin", Text, nullable=False),  # a hash of the file, by which a repeat is known
    Column("quality", Double, nullable=False),
    Column("created_at", UtcTime, nullable=False),
    Column("points", JSON, nullable=False),
    Column("jpeg", LargeBinary, nullable=False),
    Index(None, "subject_id", "gallery_id", "id"),
    Index(None, "gallery_id", "subject_id", "id"),
)

features_table = Table(
    "sample_features",
    metadata,
    Column("sample_id", Id, ForeignKey("samples.id", ondelete="CASCADE"), primary_key=True),
    Column("model", Text, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

STORED_FLOAT = np.dtype("<f4")
_insert, _insert_features = table.insert(), features_table.insert()
_summary = select(table.c.id, table.c.origin, table.c.quality, table.c.created_at)


def _owned_by(gallery_id: str, subject_id: str | None) -> ColumnElement[bool]:
    return (table.c.gallery_id == gallery_id) & (table.c.subject_id == subject_id)


def _of_one_owner(query: Select[*tuple[Any, ...]]) -> Callable[..., Result[*tuple[Any, ...]]]:
    """Runs it, oldest sample first. Built once, since that costs more than running it."""
    query = query.where(table.c.gallery_id == bindparam("gallery_id")).order_by(table.c.id)
    of_subject = query.where(table.c.subject_id == bindparam("subject_id"))
    of_cohort = query.where(table.c.subject_id.is_(None))

    def run(
        connection: Connection, gallery_id: str, subject_id: str | None, **more: str
    ) -> Result[*tuple[Any, ...]]:
        values = {"gallery_id": gallery_id, "subject_id": subject_id, **more}
        return connection.execute(of_cohort if subject_id is None else of_subject, values)

    return run


_summaries = _of_one_owner(_summary)
_crops = _of_one_owner(select(table.c.id, table.c.jpeg, table.c.points))
_features = _of_one_owner(
    select(features_table.c.data, table.c.quality)
    .join_from(table, features_table)
    .where(features_table.c.model == bindparam("model"))
)


def insert(
    connection: Connection,
    gallery_id: str,
    subject_id: str | None,
    model: str,
    origin: str,
    views: Sequence[View],
) -> list[str]:
    ids = sorted(new_id() for _ in views)
    rows = []
    for sample_id, view in zip(ids, views, strict=True):
        assert view.crop is not None
        rows.append(
            {
                "id": sample_id,
                "gallery_id": gallery_id,
                "subject_id": subject_id,
                "origin": origin,
                "quality": float(view.quality.score),
                "created_at": now(),
                "points": view.crop.points,
                "jpeg": view.crop.jpeg,
            }
        )
    connection.execute(_insert, rows)
    insert_features(connection, model, {i: v.features for i, v in zip(ids, views, strict=True)})
    return ids


def insert_features(connection: Connection, model: str, features: Mapping[str, Floats]) -> None:
    rows = [
        {"sample_id": sample_id, "model": model, "data": values.astype(STORED_FLOAT).tobytes()}
        for sample_id, values in features.items()
    ]
    connection.execute(_insert_features, rows)


def summaries(connection: Connection, gallery_id: str, subject_id: str | None) -> Sequence[Record]:
    return _summaries(connection, gallery_id, subject_id).mappings().all()


def page(
    connection: Connection, gallery_id: str, subject_id: str | None, wanted: Slice
) -> tuple[Sequence[Record], str | None]:
    query = _summary.where(_owned_by(gallery_id, subject_id))
    return fetch_page(connection, query, [table.c.id], wanted)


def get(connection: Connection, gallery_id: str, subject_id: str | None, sample_id: str) -> Record:
    query = select(table).where(_owned_by(gallery_id, subject_id), table.c.id == sample_id)
    row = connection.execute(query).mappings().first()
    if row is None:
        raise NotFound("sample_not_found", "There is no such sample.")
    return row


def crops(connection: Connection, gallery_id: str, subject_id: str | None) -> dict[str, Crop]:
    rows = _crops(connection, gallery_id, subject_id)
    return {sample_id: Crop(jpeg, points) for sample_id, jpeg, points in rows}


def features(
    connection: Connection, gallery_id: str, subject_id: str | None, model: str, dimension: int
) -> list[tuple[Floats, float]]:
    """Each sample's (copies, dimension) features and its quality, oldest first."""
    return [
        (np.frombuffer(data, STORED_FLOAT).astype(np.float32).reshape(-1, dimension), quality)
        for data, quality in _features(connection, gallery_id, subject_id, model=model)
    ]


def owners_without_features(
    connection: Connection, gallery_id: str, model: str, after: str, limit: int
) -> list[str | None]:
    """Subjects past the id `after` with a sample that `model` has yet to describe.

    None stands for the cohort, which comes last.
    """
    described = exists().where(
        features_table.c.sample_id == table.c.id, features_table.c.model == model
    )
    lacking = select(table.c.subject_id).where(table.c.gallery_id == gallery_id, ~described)
    subjects = lacking.where(table.c.subject_id > after).distinct().order_by(table.c.subject_id)
    cohort = lacking.where(table.c.subject_id.is_(None))
    return list(connection.scalars(subjects.limit(limit))) or list(
        connection.scalars(cohort.limit(1))
    )


def delete(connection: Connection, sample_ids: Collection[str]) -> None:
    connection.execute(table.delete().where(table.c.id.in_(sample_ids)))


def _delete_features(connection: Connection, owner: Any, model: ColumnElement[bool]) -> None:
    owned = features_table.c.sample_id.in_(select(table.c.id).where(owner))
    connection.execute(features_table.delete().where(owned, model))


def delete_features(
    connection: Connection, gallery_id: str, subject_id: str | None, *, but: str
) -> None:
    """Those of one owner, in every model but one."""
    _delete_features(connection, _owned_by(gallery_id, subject_id), features_table.c.model != but)


def delete_gallery_features(connection: Connection, gallery_id: str, *, but: str) -> None:
    _delete_features(connection, table.c.gallery_id == gallery_id, features_table.c.model != but)
