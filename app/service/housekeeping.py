"""What the service does by itself: loading indexes, expiry and the purge."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from sqlalchemy import Connection

from app.errors import InvalidInput, NotFound, Unavailable
from app.service import subjects as subject_service
from app.service.actor import LIMEN_ITSELF, Actor
from app.service.context import Limen
from app.service.galleries import retention_days
from app.service.logs import log_failure
from app.store import audit, erasures, events, galleries, replies, sightings, subjects, templates
from app.store.galleries import GalleryRow
from app.store.schema import now

ROWS_A_TRANSACTION = 500
REPLIES_KEPT = timedelta(hours=24)
TOMBSTONES_KEPT = timedelta(hours=24)


def _galleries(limen: Limen) -> list[GalleryRow]:
    with limen.database.read() as connection:
        return galleries.every(connection)


def follow_indexes(limen: Limen) -> None:
    """Load the indexes at the start; later, drop what has been erased without awaiting a search."""
    held = limen.indexes.held()
    present = _galleries(limen)
    for gone in held - {gallery.id for gallery in present}:
        limen.indexes.drop(gone)
    for gallery in present:
        try:
            space = limen.catalog.space(gallery.descriptor, gallery.detector)
        except (Unavailable, InvalidInput) as error:
            # This gallery answers with the cure; the others are no less ready for it.
            if not limen.ready.is_set():
                log_failure(f"gallery {gallery.name} cannot be searched", error)
            continue
        if space.version == gallery.version:
            with suppress(NotFound), limen.indexes.snapshot(gallery, space):
                pass
    limen.ready.set()


def erase_expired_subjects(limen: Limen) -> None:
    while not limen.stopping.is_set():
        with limen.database.read() as connection:
            due = subjects.expired(connection, ROWS_A_TRANSACTION)
        if not due:
            return
        for row in due:
            with suppress(NotFound), limen.database.write() as connection:
                gallery = galleries.current(connection, row["gallery_id"], lock=True)
                expiry = subjects.get(connection, gallery.id, row["id"])["expires_at"]
                if expiry and expiry <= now():
                    subject_service.erase(connection, LIMEN_ITSELF, gallery, row["id"])


def expire_records(limen: Limen) -> None:
    def drain(delete: Callable[..., int], **arguments: object) -> None:
        def some(connection: Connection) -> bool:
            if limen.stopping.is_set():
                return False
            return delete(connection, limit=ROWS_A_TRANSACTION, **arguments) >= ROWS_A_TRANSACTION

        limen.database.write_in_turns(some)

    for gallery in _galleries(limen):
        oldest = now() - timedelta(days=retention_days(limen, gallery))
        drain(sightings.delete_before, gallery_id=gallery.id, moment=oldest)
    drain(sightings.delete_expired_crops)
    drain(audit.delete_before, moment=now() - timedelta(days=limen.settings.audit_retention_days))
    drain(
        events.delete_before, moment=now() - timedelta(hours=limen.settings.event_retention_hours)
    )
    drain(replies.delete_before, moment=now() - REPLIES_KEPT)
    with limen.database.write(flush=False) as connection:
        for gallery_id, revision in templates.old_tombstones(connection, now() - TOMBSTONES_KEPT):
            templates.forget_tombstones(connection, gallery_id, revision)


def purge_if_due(limen: Limen) -> None:
    due = now() - timedelta(minutes=limen.settings.purge_after_minutes)
    with limen.database.read() as connection:
        wanted = erasures.any_before(connection, due)
    if wanted:
        purge(limen, LIMEN_ITSELF)


def purge(limen: Limen, actor: Actor) -> None:
    erasures.purge(limen.database)
    with limen.database.write() as connection:
        actor.log(connection, "purge")
