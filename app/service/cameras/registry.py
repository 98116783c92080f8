"""Registering, changing and listing cameras. The supervisor follows what is stored."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, exc

from app.addresses import masked
from app.errors import Conflict
from app.service.actor import Actor
from app.service.context import Limen
from app.service.schemas.cameras import Camera, CameraChanges, CameraStatus, NewCamera
from app.service.schemas.common import Page
from app.store import cameras, galleries, leases
from app.store.paging import Record, Slice


def create(limen: Limen, actor: Actor, new: NewCamera) -> Camera:
    with _unique_name(), limen.database.write() as connection:
        gallery = galleries.locked(connection, new.gallery)
        values = new.model_dump(exclude={"gallery"})
        camera_id = cameras.insert(connection, gallery_id=gallery.id, **values)
        actor.log(connection, "camera.create", gallery, camera_id=camera_id)
        return _read(connection, camera_id)


def get(limen: Limen, actor: Actor, camera_id: str) -> Camera:
    with limen.database.read() as connection:
        camera = _read(connection, camera_id)
    actor.require_gallery(camera.gallery)
    return camera


def page(limen: Limen, actor: Actor, wanted: Slice) -> Page[Camera]:
    with limen.database.read() as connection:
        rows, cursor = cameras.page(connection, wanted, actor.galleries)
        watched = leases.held(connection)
    return Page[Camera](items=[_shown(row, watched) for row in rows], next=cursor)


def update(limen: Limen, actor: Actor, camera_id: str, changes: CameraChanges) -> Camera:
    given = changes.given(nullable=("zone", "min_face_px"))
    with _unique_name(), limen.database.write() as connection:
        before = cameras.get(connection, camera_id)
        if changes.url == masked(before["url"]):
            del given["url"]
        fields = sorted(given)
        gallery = galleries.locked(connection, given.pop("gallery", before["gallery"]))
        cameras.update(connection, camera_id, gallery_id=gallery.id, **given)
        actor.log(connection, "camera.update", gallery, camera_id=camera_id, fields=fields)
        return _read(connection, camera_id)


def delete(limen: Limen, actor: Actor, camera_id: str) -> None:
    with limen.database.write() as connection:
        gallery = galleries.current(connection, cameras.get(connection, camera_id)["gallery_id"])
        cameras.delete(connection, camera_id)
        actor.log(connection, "camera.delete", gallery, camera_id=camera_id)


@contextmanager
def _unique_name() -> Iterator[None]:
    try:
        yield
    except exc.IntegrityError:
        raise Conflict("camera_exists", "A camera with this name exists already.") from None


def _read(connection: Connection, camera_id: str) -> Camera:
    return _shown(cameras.get(connection, camera_id), leases.held(connection))


def _shown(row: Record, watched: Collection[str]) -> Camera:
    status = CameraStatus(**row["status"])
    if not (row["enabled"] and row["id"] in watched):
        status.state = "waiting" if row["enabled"] else "disabled"
        status.fps = status.searched_fps = 0
    return Camera(**{**row, "url": masked(row["url"]), "status": status})
