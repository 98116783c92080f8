"""Listing and reviewing sightings, and learning from confirmed ones."""

from typing import Any

from app.errors import Conflict
from app.faces.box import Box
from app.faces.observed import Crop, Quality, View
from app.service import templating
from app.service.actor import Actor
from app.service.context import Limen
from app.service.enrolment import require_room
from app.service.rebuilding import open_gallery
from app.service.schemas.common import Page
from app.service.schemas.sightings import Judgement, Review, Sighting
from app.store import galleries, samples, sightings, subjects
from app.store.paging import Record, Slice
from app.store.schema import now


def page(limen: Limen, name: str, wanted: Slice, **filters: Any) -> Page[Sighting]:
    with limen.database.read() as connection:
        gallery = galleries.named(connection, name)
        rows, cursor = sightings.page(connection, gallery.id, wanted, **filters)
    return Page[Sighting](items=[Sighting.of(row, name) for row in rows], next=cursor)


def get(limen: Limen, name: str, sighting_id: str) -> Sighting:
    with limen.database.read() as connection:
        gallery = galleries.named(connection, name)
        return Sighting.of(sightings.get(connection, gallery.id, sighting_id), name)


def crop(limen: Limen, name: str, sighting_id: str) -> Crop:
    with limen.database.read() as connection:
        sightings.get(connection, galleries.named(connection, name).id, sighting_id)
        return sightings.crop(connection, sighting_id)


def review(limen: Limen, actor: Actor, name: str, sighting_id: str, verdict: Judgement) -> Sighting:
    """One rejection is final. Confirming takes as many different keys as the gallery requires."""
    with limen.database.write() as connection:
        gallery = galleries.locked(connection, name)
        row = sightings.get(connection, gallery.id, sighting_id)
        _require_open(row, verdict)
        reviews = [Review(**earlier) for earlier in row["reviews"]]
        if any((r.key_id, r.verdict) == (actor.id, verdict) for r in reviews):
            return Sighting.of(row, name)
        reviews.append(Review(key_id=actor.id, verdict=verdict, at=now()))
        state: str = row["review"]
        if verdict == "rejected":
            state = verdict
            sightings.delete_crop(connection, sighting_id)
        elif len(reviews) >= gallery.reviews_required:
            state = verdict
            sightings.keep_crop(connection, sighting_id)
        stored = [one.model_dump(mode="json") for one in reviews]
        sightings.update(connection, sighting_id, review=state, reviews=stored)
        actor.log(
            connection,
            "sighting.review",
            gallery,
            subject_ids=[row["subject_id"]],
            outcome=state,
            sighting_id=sighting_id,
            verdict=verdict,
        )
        return Sighting.of(sightings.get(connection, gallery.id, sighting_id), name)


def _require_open(row: Record, verdict: Judgement) -> None:
    if verdict == "confirmed" and row["review"] == "rejected":
        raise Conflict("sighting_rejected", "The sighting was rejected, and its image deleted.")
    if verdict == "rejected" and row["sample_id"]:
        raise Conflict(
            "sighting_is_sample", "This face is one of the subject's samples. Delete that first."
        )


def add_to_samples(limen: Limen, actor: Actor, name: str, sighting_id: str) -> Sighting:
    gallery, space = open_gallery(limen, name)
    face = crop(limen, name, sighting_id)
    [features] = limen.describe([face], gallery.recipe)
    with limen.database.write() as connection:
        gallery = templating.lock(connection, gallery)
        row = sightings.get(connection, gallery.id, sighting_id)
        if row["review"] != "confirmed":
            raise Conflict("sighting_not_confirmed", "Only a confirmed sighting can be a sample.")
        if row["sample_id"] is None:
            view = View(0, Box(**row["evidence"]["box"]), Quality(row["quality"]), features, face)
            subject = subjects.get(connection, gallery.id, row["subject_id"])
            require_room(limen, subject["sample_count"] + 1)
            [sample_id] = samples.insert(
                connection, gallery.id, subject["id"], gallery.model, sighting_id, [view]
            )
            sightings.update(connection, sighting_id, sample_id=sample_id)
            templating.subject_changed(connection, gallery, space, subject)
            actor.log(
                connection,
                "sighting.enrol",
                gallery,
                subject_ids=[subject["id"]],
                sighting_id=sighting_id,
                sample_id=sample_id,
            )
        return Sighting.of(sightings.get(connection, gallery.id, sighting_id), name)
