"""Data on its way out: the audit log, CSV, and all that is held on one subject."""

import csv
import io
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from pydantic_core import to_json
from sqlalchemy import Connection

from app.service.actor import Actor
from app.service.context import Limen
from app.service.schemas.access import AuditEntry
from app.service.schemas.common import Page
from app.service.schemas.events import Event
from app.service.schemas.sightings import Sighting
from app.service.schemas.subjects import Sample, Subject
from app.service.uploads import full_disk_named
from app.store import audit, events, galleries, samples, sightings, subjects
from app.store.galleries import GalleryRow
from app.store.paging import Record, Slice

T = TypeVar("T")
Fetch = Callable[[Slice], tuple[Sequence[T], str | None]]

ROWS_A_PAGE = 1000
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
AUDIT_COLUMNS = list(AuditEntry.model_fields)
SIGHTING_COLUMNS = [
    *("id", "seen_at", "decision", "review", "subject_id", "external_id", "name"),
    *("distance", "confidence", "quality", "source", "reference", "identification_id"),
]


def audit_page(limen: Limen, actor: Actor, wanted: Slice, **filters: Any) -> Page[AuditEntry]:
    rows, cursor = _audit_rows(limen, actor, filters, wanted)
    return Page[AuditEntry](items=[AuditEntry(**row) for row in rows], next=cursor)


def audit_csv(limen: Limen, actor: Actor, **filters: Any) -> Iterator[str]:
    with limen.database.write() as connection:
        actor.log(connection, "audit.export")
    return _csv(AUDIT_COLUMNS, _pages(partial(_audit_rows, limen, actor, filters)))


def sightings_csv(limen: Limen, actor: Actor, name: str, **filters: Any) -> Iterator[str]:
    with limen.database.write() as connection:
        gallery = galleries.named(connection, name)
        actor.log(connection, "sighting.export", gallery)

    def fetch(wanted: Slice) -> tuple[list[dict[str, Any]], str | None]:
        with limen.database.read() as connection:
            rows, cursor = sightings.page(connection, gallery.id, wanted, **filters)
        return [{**row, **row["evidence"]} for row in rows], cursor

    return _csv(SIGHTING_COLUMNS, _pages(fetch))


def subject_archive(limen: Limen, actor: Actor, name: str, subject_id: str) -> Iterator[bytes]:
    """A ZIP file with `subject.json`, and the images of the samples and sightings."""
    with limen.database.write() as connection:
        gallery = galleries.named(connection, name)
        subjects.get(connection, gallery.id, subject_id)
        actor.log(connection, "subject.export", gallery, subject_ids=[subject_id])
    with full_disk_named(), ExitStack() as opened:
        # Without a name, so that nothing of it outlasts the reply, even after a crash.
        file = opened.enter_context(tempfile.TemporaryFile(dir=limen.spool.folder))
        with limen.database.read() as connection, zipfile.ZipFile(file, "w") as archive:
            _fill(archive, connection, gallery, subject_id)
        file.seek(0)
        opened.pop_all()

    def chunks() -> Iterator[bytes]:
        with file:
            yield from iter(partial(file.read, 2**20), b"")

    return chunks()


def _fill(
    archive: zipfile.ZipFile, connection: Connection, gallery: GalleryRow, subject_id: str
) -> None:
    seen = _every(partial(sightings.page, connection, gallery.id, subject_id=subject_id))
    logged = _every(partial(audit.page, connection, subject_id=subject_id))
    record = {
        "gallery": gallery.name,
        "subject": Subject(**subjects.get(connection, gallery.id, subject_id)),
        "samples": [Sample(**s) for s in samples.summaries(connection, gallery.id, subject_id)],
        "sightings": [Sighting.of(row, gallery.name) for row in seen],
        "events": [Event.of(row) for row in events.of_subject(connection, subject_id)],
        # An entry's details may be about others who were in the same picture.
        "audit": [{key: row[key] for key in ("id", "at", "key_id", "action")} for row in logged],
    }
    archive.writestr("subject.json", to_json(record, indent=2), zipfile.ZIP_DEFLATED)
    for sample_id, crop in samples.crops(connection, gallery.id, subject_id).items():
        archive.writestr(f"samples/{sample_id}.jpg", crop.jpeg)
    for row in seen:
        if row["has_image"]:
            jpeg = sightings.crop(connection, row["id"]).jpeg
            archive.writestr(f"sightings/{row['id']}.jpg", jpeg)


def _audit_rows(
    limen: Limen, actor: Actor, filters: dict[str, Any], wanted: Slice
) -> tuple[Sequence[Record], str | None]:
    with limen.database.read() as connection:
        return audit.page(connection, wanted, within=actor.galleries, **filters)


def _pages(fetch: Fetch[T]) -> Iterator[Sequence[T]]:
    rows, cursor = fetch(Slice(ROWS_A_PAGE))
    yield rows
    while cursor:
        rows, cursor = fetch(Slice(ROWS_A_PAGE, cursor))
        yield rows


def _every(fetch: Fetch[T]) -> list[T]:
    return [row for rows in _pages(fetch) for row in rows]


def _csv(columns: list[str], pages: Iterable[Sequence[Any]]) -> Iterator[str]:
    # Without the mark, Excel does not read the file as UTF-8.
    yield "\ufeff" + ",".join(columns) + "\r\n"
    for rows in pages:
        text = io.StringIO()
        csv.writer(text).writerows([_cell(row[column]) for column in columns] for row in rows)
        yield text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, dict | list):
        return to_json(value).decode()
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return f"'{value}"
    return value
