"""Subjects and their samples: everything but enrolment."""

from typing import Any

from sqlalchemy import Connection

from app.errors import Conflict
from app.matching.space import Space
from app.service import templating
from app.service.actor import Actor
from app.service.context import Limen
from app.service.rebuilding import open_gallery
from app.service.schemas.common import Page
from app.service.schemas.subjects import NewSubject, Sample, Subject, SubjectChanges
from app.store import erasures, galleries, job_results, samples, subjects, templates
from app.store.galleries import GalleryRow
from app.store.paging import Record, Slice


def add(connection: Connection, gallery: GalleryRow, space: Space, new: NewSubject) -> Record:
    """Call it under the gallery's lock."""
    if gallery.subject_count >= space.max_subjects:
        raise Conflict(
            "gallery_full",
            f"A `{gallery.descriptor}` gallery holds at most {space.max_subjects:,} subjects.",
        )
    galleries.count_subjects(connection, gallery.id, +1)
    values = new.model_dump() | {"name": new.name or new.external_id}
    return subjects.insert(connection, gallery.id, **values)


def create(limen: Limen, actor: Actor, name: str, new: NewSubject) -> Subject:
    gallery, space = open_gallery(limen, name)
    with limen.database.write() as connection:
        gallery = templating.lock(connection, gallery)
        _require_free(connection, gallery, new.external_id)
        subject = add(connection, gallery, space, new)
        actor.log(connection, "subject.create", gallery, subject_ids=[subject["id"]])
    return Subject(**subject)


def get(limen: Limen, name: str, subject_id: str) -> Subject:
    with limen.database.read() as connection:
        return Subject(**subjects.get(connection, galleries.named(connection, name).id, subject_id))


def page(limen: Limen, name: str, wanted: Slice, /, **filters: Any) -> Page[Subject]:
    with limen.database.read() as connection:
        gallery = galleries.named(connection, name)
        rows, cursor = subjects.page(connection, gallery.id, wanted, **filters)
    return Page[Subject](items=[Subject(**row) for row in rows], next=cursor)


def update(
    limen: Limen, actor: Actor, name: str, subject_id: str, changes: SubjectChanges
) -> Subject:
    given = changes.given(nullable=("legal_basis", "expires_at"))
    # Only enabling needs the model, so all else works while the models are missing.
    opened = open_gallery(limen, name) if changes.enabled else None
    with limen.database.write() as connection:
        gallery = (
            templating.lock(connection, opened[0]) if opened else galleries.locked(connection, name)
        )
        before = subjects.get(connection, gallery.id, subject_id)
        if changes.external_id not in (None, before["external_id"]):
            _require_free(connection, gallery, given["external_id"])
        subject = subjects.update(connection, before, **given)
        if subject["enabled"] != before["enabled"]:
            templating.withdraw(connection, gallery, subject_id)
            if opened:
                templating.make_template(connection, subject, gallery.model, opened[1])
        actor.log(
            connection, "subject.update", gallery, subject_ids=[subject_id], fields=sorted(given)
        )
    return Subject(**subject)


def erase(connection: Connection, actor: Actor, gallery: GalleryRow, subject_id: str) -> None:
    """Under the gallery's lock. Rows that refer to the subject go with it, by cascade."""
    templates.withdraw(connection, gallery.id, subject_id)
    job_results.forget_person(connection, gallery.id, subject_id)
    subjects.delete(connection, subject_id)
    galleries.count_subjects(connection, gallery.id, -1)
    erasures.note(connection)
    actor.log(connection, "subject.erase", gallery, subject_ids=[subject_id])


def delete(limen: Limen, actor: Actor, name: str, subject_id: str) -> None:
    with limen.database.write() as connection:
        gallery = galleries.locked(connection, name)
        subjects.get(connection, gallery.id, subject_id)
        erase(connection, actor, gallery, subject_id)


def sample_page(limen: Limen, name: str, subject_id: str | None, wanted: Slice) -> Page[Sample]:
    """With no subject, the cohort's; so too below."""
    with limen.database.read() as connection:
        gallery = galleries.named(connection, name)
        if subject_id is not None:
            subjects.get(connection, gallery.id, subject_id)
        rows, cursor = samples.page(connection, gallery.id, subject_id, wanted)
    return Page[Sample](items=[Sample(**row) for row in rows], next=cursor)


def sample(limen: Limen, name: str, subject_id: str | None, sample_id: str) -> Record:
    with limen.database.read() as connection:
        return samples.get(connection, galleries.named(connection, name).id, subject_id, sample_id)


def delete_sample(
    limen: Limen, actor: Actor, name: str, subject_id: str | None, sample_id: str
) -> None:
    gallery, space = open_gallery(limen, name)
    with limen.database.write() as connection:
        gallery = templating.lock(connection, gallery)
        samples.get(connection, gallery.id, subject_id, sample_id)
        samples.delete(connection, [sample_id])
        erasures.note(connection)
        if subject_id is None:
            templating.cohort_changed(connection, gallery)
            actor.log(connection, "cohort.delete", gallery, sample_id=sample_id)
        else:
            subject = subjects.get(connection, gallery.id, subject_id)
            templating.subject_changed(connection, gallery, space, subject)
            actor.log(
                connection, "sample.delete", gallery, subject_ids=[subject_id], sample_id=sample_id
            )


def _require_free(connection: Connection, gallery: GalleryRow, external_id: str) -> None:
    if subjects.with_external_id(connection, gallery.id, external_id):
        raise Conflict("subject_exists", "The gallery has a subject with this `external_id`.")
