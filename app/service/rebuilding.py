"""Rebuilds a gallery's templates from its crops, for another descriptor or a newer model.

New features are stored beside the old, which go on answering. When no sample lacks them, one
transaction switches over. So a rebuild can stop anywhere, and any process can carry it on.
"""

import time
from collections.abc import Callable

from sqlalchemy import Connection

from app.arrays import Floats
from app.errors import Unavailable
from app.faces.observed import Crop
from app.matching.space import Space
from app.options import Recipe
from app.service import templating
from app.service.actor import LIMEN_ITSELF
from app.service.context import Limen
from app.store import galleries, samples, subjects, templates
from app.store.galleries import GalleryRow, model_name

OWNERS_A_BATCH = 32
REQUEST_PATIENCE_S = 5


def open_gallery(limen: Limen, name: str) -> tuple[GalleryRow, Space]:
    """A gallery whose templates are of the installed model, and that model."""
    with limen.database.read() as connection:
        gallery = galleries.named(connection, name)
    space = limen.catalog.space(gallery.descriptor, gallery.detector)
    if space.version == gallery.version:
        return gallery, space
    if advance(limen, gallery.id, REQUEST_PATIENCE_S):
        return open_gallery(limen, name)
    raise Unavailable(
        "gallery_rebuilding", "The gallery's templates are being rebuilt for a newer model."
    )


def _target(limen: Limen, gallery: GalleryRow) -> tuple[Recipe, Space]:
    recipe = Recipe(**gallery.next_recipe) if gallery.next_recipe else gallery.recipe
    assert recipe.descriptor is not None
    return recipe, limen.catalog.space(recipe.descriptor, recipe.detector)


def is_due(limen: Limen, gallery: GalleryRow) -> bool:
    recipe, space = _target(limen, gallery)
    return gallery.next_recipe is not None or model_name(recipe, space.version) != gallery.model


def abandon(connection: Connection, gallery: GalleryRow) -> None:
    """Under the gallery's lock: drop the planned change, and what was made for it."""
    galleries.update(connection, gallery.id, next_recipe=None)
    if gallery.next_recipe:
        samples.delete_gallery_features(connection, gallery.id, but=gallery.model)
        templates.delete_gallery_unused(connection, gallery.id, but=gallery.model)


def advance(
    limen: Limen,
    gallery_id: str,
    seconds: float,
    on_progress: Callable[[int, int], None] | None = None,
) -> bool:
    """Work for about that long. True once there is nothing left to rebuild.

    `on_progress` takes the subjects that are done, and those in all.
    """
    deadline = time.monotonic() + seconds
    if not limen.rebuilding[gallery_id].acquire(timeout=seconds):
        return False
    try:
        after, done = "", 0
        while time.monotonic() < deadline and not limen.stopping.is_set():
            with limen.database.read() as connection:
                gallery = galleries.current(connection, gallery_id)
                if not is_due(limen, gallery):
                    return True
                recipe, space = _target(limen, gallery)
                model = model_name(recipe, space.version)
                owners = samples.owners_without_features(
                    connection, gallery_id, model, after, OWNERS_A_BATCH
                )
                if on_progress and not after:
                    done = templates.count(connection, gallery_id, model)
            if on_progress:
                on_progress(min(done, gallery.subject_count), gallery.subject_count)
            done += len(owners)
            if owners:
                _rebuild(limen, gallery, owners)
            elif _switch(limen, gallery):
                return True
            after = (owners[-1] or "") if owners else ""
        return False
    finally:
        limen.rebuilding[gallery_id].release()


def _rebuild(limen: Limen, gallery: GalleryRow, owners: list[str | None]) -> None:
    recipe, space = _target(limen, gallery)
    model = model_name(recipe, space.version)
    with limen.database.read() as connection:
        crops = {owner: samples.crops(connection, gallery.id, owner) for owner in owners}

    def describe(owned: dict[str, Crop]) -> dict[str, Floats]:
        return dict(zip(owned, limen.describe(list(owned.values()), recipe), strict=True))

    described = dict(zip(crops, limen.each(describe, crops.values()), strict=True))
    with limen.database.write() as connection:
        latest = galleries.current(connection, gallery.id, lock=True)
        if (latest.model, latest.next_recipe) != (gallery.model, gallery.next_recipe):
            return
        for owner, features in described.items():
            present = {row["id"] for row in samples.summaries(connection, gallery.id, owner)}
            if not features or present != features.keys():
                continue  # It changed meanwhile, and a later pass takes it.
            samples.delete_features(connection, gallery.id, owner, but=gallery.model)
            samples.insert_features(connection, model, features)
            if owner is not None:
                templates.delete_unused(connection, owner, but=gallery.model)
                subject = subjects.get(connection, gallery.id, owner)
                templating.make_template(connection, subject, model, space)


def _switch(limen: Limen, gallery: GalleryRow) -> bool:
    recipe, space = _target(limen, gallery)
    model = model_name(recipe, space.version)
    with limen.database.write() as connection:
        latest = galleries.current(connection, gallery.id, lock=True)
        if (latest.model, latest.next_recipe) != (gallery.model, gallery.next_recipe):
            return False
        if samples.owners_without_features(connection, gallery.id, model, "", 1):
            return False
        samples.delete_gallery_features(connection, gallery.id, but=model)
        templates.delete_gallery_unused(connection, gallery.id, but=model)
        revision = galleries.next_revision(connection, gallery.id)
        galleries.update(
            connection,
            gallery.id,
            detector=recipe.detector,
            descriptor=recipe.descriptor,
            augment=recipe.augment,
            version=space.version,
            next_recipe=None,
            site_fit=None,
            calibration=None,
            cohort_revision=revision,
            forgotten_revision=revision,
        )
        LIMEN_ITSELF.log(connection, "gallery.rebuild", latest, to=model)
    return True
