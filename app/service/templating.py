"""Keeps a subject's template, or the cohort, in step with its samples."""

from sqlalchemy import Connection

from app.matching.space import Space
from app.matching.template import Sample, build_template
from app.service.indexes import require_same_model
from app.store import galleries, samples, subjects, templates
from app.store.galleries import GalleryRow
from app.store.paging import Record


def lock(connection: Connection, gallery: GalleryRow) -> GalleryRow:
    """Take the gallery's lock, to store features that were made for `gallery`'s model."""
    latest = galleries.current(connection, gallery.id, lock=True)
    require_same_model(gallery, latest)
    return latest


def make_template(connection: Connection, subject: Record, model: str, space: Space) -> None:
    if not subject["enabled"]:
        return
    gallery_id, subject_id = subject["gallery_id"], subject["id"]
    if stored := samples.features(connection, gallery_id, subject_id, model, space.dimension):
        template = build_template(space, [Sample(*sample) for sample in stored])
        templates.insert(connection, gallery_id, subject_id, model, template.to_bytes())


def withdraw(connection: Connection, gallery: GalleryRow, subject_id: str) -> None:
    """Take the subject out of searches. A rebuild under way will start this subject again."""
    templates.withdraw(connection, gallery.id, subject_id)
    samples.delete_features(connection, gallery.id, subject_id, but=gallery.model)


def subject_changed(
    connection: Connection, gallery: GalleryRow, space: Space, subject: Record, **changes: object
) -> Record:
    """Call it under the gallery's lock, after any change to the subject's samples."""
    had_samples = subject["sample_count"] > 0
    kept = samples.summaries(connection, gallery.id, subject["id"])
    best = max(kept, key=lambda sample: sample["quality"], default=None)
    subject = subjects.update(
        connection,
        subject,
        sample_count=len(kept),
        thumbnail_sample_id=best["id"] if best else None,
        **changes,
    )
    if had_samples:
        withdraw(connection, gallery, subject["id"])
    make_template(connection, subject, gallery.model, space)
    return subject


def cohort_changed(connection: Connection, gallery: GalleryRow) -> None:
    samples.delete_features(connection, gallery.id, None, but=gallery.model)
    revision = galleries.next_revision(connection, gallery.id)
    galleries.update(connection, gallery.id, cohort_revision=revision)
