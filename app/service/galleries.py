"""Creating, changing and deleting galleries."""

from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import exc

from app.errors import Conflict, InvalidInput, Unavailable
from app.matching.space import Space
from app.options import Recipe
from app.service import rebuilding
from app.service.actor import Actor
from app.service.context import Limen
from app.service.schemas.common import Page
from app.service.schemas.galleries import (
    Gallery,
    GalleryChanges,
    GalleryDetail,
    NewGallery,
    ThresholdsInForce,
)
from app.store import clearing, erasures, galleries
from app.store.galleries import GalleryRow
from app.store.paging import Slice
from app.store.schema import new_id, now


def new_space(limen: Limen, descriptor: str) -> Space:
    """For templates to be made from now on."""
    try:
        space = limen.catalog.space(descriptor, limen.catalog.detector)
    except Unavailable as error:
        # Waiting would not help: the caller must choose another, or install the models.
        raise InvalidInput(error.code, error.detail) from None
    if descriptor not in limen.catalog.gallery_descriptors:
        choices = ", ".join(limen.catalog.gallery_descriptors)
        raise InvalidInput("unknown_descriptor", f"A gallery's descriptor is one of: {choices}.")
    return space


def create(limen: Limen, actor: Actor, new: NewGallery) -> GalleryDetail:
    actor.require_gallery(new.name)
    descriptor = new.descriptor or limen.default_descriptor
    values = new.model_dump() | {
        "id": new_id(),
        "descriptor": descriptor,
        "detector": limen.catalog.detector,
        "version": new_space(limen, descriptor).version,
        "created_at": now(),
    }
    try:
        with limen.database.write() as connection:
            galleries.insert(connection, **values)
            created = galleries.named(connection, new.name)
            actor.log(connection, "gallery.create", created, **new.model_dump(exclude={"name"}))
    except exc.IntegrityError:
        raise Conflict("gallery_exists", f"A gallery named {new.name!r} exists already.") from None
    return get(limen, new.name)


def get(limen: Limen, name: str) -> GalleryDetail:
    with limen.database.read() as connection:
        gallery = galleries.named(connection, name)
    return GalleryDetail(**_fields(limen, gallery), thresholds=_thresholds(limen, gallery))


def preview_thresholds(limen: Limen, name: str, max_false_match_rate: float) -> ThresholdsInForce:
    """What another false-match rate would mean for a gallery, before anyone sets it."""
    gallery, space = rebuilding.open_gallery(limen, name)
    with limen.indexes.snapshot(gallery, space) as snapshot:
        policy = replace(snapshot.matcher.policy, max_false_match_rate=max_false_match_rate)
        trial = replace(snapshot.matcher, policy=policy)
        return ThresholdsInForce.model_validate(trial.thresholds_in_force())


def page(limen: Limen, actor: Actor, wanted: Slice) -> Page[Gallery]:
    with limen.database.read() as connection:
        rows, cursor = galleries.page(connection, wanted, actor.galleries)
    return Page[Gallery](items=[Gallery(**_fields(limen, row)) for row in rows], next=cursor)


def update(limen: Limen, actor: Actor, name: str, changes: GalleryChanges) -> GalleryDetail:
    given = changes.given(nullable=("sighting_retention_days",))
    values = {k: v for k, v in given.items() if k not in ("descriptor", "augment")}
    with limen.database.write() as connection:
        gallery = galleries.locked(connection, name)
        if values != given:
            values["next_recipe"] = next_recipe(limen, gallery, changes)
        if values:
            galleries.update(connection, gallery.id, **values)
            actor.log(connection, "gallery.update", gallery, **given)
    if values.get("next_recipe"):
        # A small gallery is done before the reply; the background loop finishes a large one.
        with suppress(Unavailable):
            rebuilding.advance(limen, gallery.id, rebuilding.REQUEST_PATIENCE_S)
    return get(limen, name)


def delete(limen: Limen, actor: Actor, name: str) -> None:
    with limen.database.write() as connection:
        gallery = galleries.locked(connection, name)
        clearing.take_out_of_use(connection, gallery.id)
        erasures.note(connection)
        actor.log(connection, "gallery.delete", gallery, subject_count=gallery.subject_count)
    limen.indexes.drop(gallery.id)
    clearing.clear_away(limen.database)


def retention_days(limen: Limen, gallery: GalleryRow) -> float:
    return gallery.sighting_retention_days or limen.settings.sighting_retention_days


def next_recipe(
    limen: Limen, gallery: GalleryRow, changes: GalleryChanges
) -> dict[str, Any] | None:
    planned = Recipe(**gallery.next_recipe) if gallery.next_recipe else gallery.recipe
    descriptor = changes.descriptor or planned.descriptor or gallery.descriptor
    augment = planned.augment if changes.augment is None else changes.augment
    if (descriptor, augment) == (gallery.descriptor, gallery.augment):
        return None
    if gallery.subject_count > new_space(limen, descriptor).max_subjects:
        raise Conflict("gallery_full", f"The gallery has too many subjects for `{descriptor}`.")
    return asdict(Recipe(limen.catalog.detector, descriptor, augment))


def _fields(limen: Limen, gallery: GalleryRow) -> dict[str, Any]:
    return vars(gallery) | {
        "sighting_retention_days": retention_days(limen, gallery),
        "rebuilding_to": gallery.next_recipe["descriptor"] if gallery.next_recipe else None,
    }


def _thresholds(limen: Limen, gallery: GalleryRow) -> ThresholdsInForce | None:
    try:
        space = limen.catalog.space(gallery.descriptor, gallery.detector)
    except (Unavailable, InvalidInput):
        return None
    if space.version != gallery.version:
        return None
    with limen.indexes.snapshot(gallery, space) as snapshot:
        return ThresholdsInForce.model_validate(snapshot.matcher.thresholds_in_force())
