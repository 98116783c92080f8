"""Takes a job in. Once it is acknowledged, its row and its upload are on the disk."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from sqlalchemy import Connection, exc

from app.errors import Conflict, Forbidden, InvalidInput, Unavailable
from app.service import rebuilding
from app.service.actor import LIMEN_ITSELF, Actor
from app.service.context import Limen
from app.service.galleries import next_recipe
from app.service.jobs.archive import open_archive
from app.service.jobs.managing import described
from app.service.judging import scoring_for
from app.service.retries import digest
from app.service.schemas.galleries import GalleryChanges
from app.service.schemas.jobs import OPTIONS_OF, Job, JobKind, NewJob
from app.service.uploads import Upload, joint_sha256
from app.store import galleries, jobs
from app.store.galleries import GalleryRow
from app.store.schema import new_id

Uploads = Mapping[str, Sequence[Upload]]
"""By the form's field: `files` and `strangers`."""

ROLE_FOR: dict[JobKind, str] = {"identify": "identify", "import": "enrol"}
"""Who may start each kind, besides admins."""


def submit(
    limen: Limen, actor: Actor, new: NewJob, uploads: Uploads, idempotency_key: str | None
) -> Job:
    actor.require_gallery(new.gallery)
    if actor.role not in ("admin", needed := ROLE_FOR.get(new.kind, "admin")):
        raise Forbidden(
            "role_forbidden", f"`{new.kind}` needs the role {needed}; the key's is {actor.role}."
        )
    with limen.database.read() as connection:
        gallery = galleries.named(connection, new.gallery)
    options = new.model_dump(mode="json", include=OPTIONS_OF[new.kind])
    hashes = {field: [upload.sha256 for upload in files] for field, files in uploads.items()}
    idempotency = digest(actor.id, idempotency_key) if idempotency_key else None
    fingerprint = digest(new.kind, gallery.id, options, hashes)
    if earlier := _earlier(limen, idempotency, fingerprint):
        return earlier

    _check(limen, gallery, new, uploads)
    limen.job_queue.length()  # While the queue is away, the caller hears so.
    job_id, every_upload = new_id(), [upload for files in uploads.values() for upload in files]
    try:
        limen.job_files.keep(job_id, uploads)
        with limen.database.write() as connection:
            latest = galleries.current(connection, gallery.id, lock=True)
            if new.kind == "rebuild":
                _plan_rebuild(limen, connection, latest, new)
            _require_room(limen, connection)
            row = {"id": job_id, "kind": new.kind, "options": options, "uploads": hashes}
            repeats = {"idempotency": idempotency, "fingerprint": fingerprint}
            _insert(connection, actor, gallery, {**row, **repeats}, every_upload)
            created = jobs.find(connection, id=job_id)
    except Exception as error:
        # A commit that was cut off may have held. If not, the sweep deletes the upload.
        if getattr(error, "code", None) != "database_unavailable":
            limen.job_files.delete(job_id)
        raced = isinstance(error, exc.IntegrityError | Conflict)
        if raced and (earlier := _earlier(limen, idempotency, fingerprint)):
            return earlier
        raise
    with suppress(Unavailable):  # The job is safe in SQL, where the sweep finds it.
        limen.job_queue.send()
    assert created is not None
    return described(created)


def submit_due_rebuild(limen: Limen, gallery_id: str) -> None:
    """For a change that a request began, or a model that is newer than the templates."""
    with limen.database.write() as connection:
        gallery = galleries.current(connection, gallery_id, lock=True)
        if rebuilding.is_due(limen, gallery) and not _rebuild_under_way(connection, gallery):
            row = {"id": new_id(), "kind": "rebuild", "options": {}, "uploads": {}}
            _insert(connection, LIMEN_ITSELF, gallery, row | {"fingerprint": ""}, [])


def _insert(
    connection: Connection,
    actor: Actor,
    gallery: GalleryRow,
    row: Mapping[str, object],
    uploads: Sequence[Upload],
) -> None:
    jobs.insert(connection, gallery_id=gallery.id, key_id=actor.id, **row)
    sha256 = joint_sha256(uploads) if uploads else None
    actor.log(
        connection,
        "job.create",
        gallery,
        entry_id=str(row["id"]),
        input_sha256=sha256,
        kind=row["kind"],
    )


def _earlier(limen: Limen, idempotency: str | None, fingerprint: str) -> Job | None:
    if idempotency is None:
        return None
    with limen.database.read() as connection:
        row = jobs.find(connection, idempotency=idempotency)
    if row and row["fingerprint"] != fingerprint:
        raise InvalidInput(
            "idempotency_key_reused", "This `Idempotency-Key` was used for another job."
        )
    return described(row) if row else None


def _check(limen: Limen, gallery: GalleryRow, new: NewJob, uploads: Uploads) -> None:
    """Whatever can be refused now is, rather than when the job's turn comes."""
    files, strangers = len(uploads["files"]), len(uploads["strangers"])
    fits, wanted = {
        "identify": (files and not strangers, "one clip, one image or a burst in `files`"),
        "import": (files == 1 and not strangers, "one ZIP in `files`"),
        "calibrate": (max(files, strangers) <= 1, "at most one ZIP each in `files`, `strangers`"),
        "rebuild": (not files and not strangers, "no file"),
    }[new.kind]
    if not fits:
        raise InvalidInput("invalid_request", f"`{new.kind}` takes {wanted}.")
    if new.kind == "identify":
        scoring_for(limen.catalog.space(gallery.descriptor, gallery.detector), new)
        return
    for field, archives in uploads.items():
        for upload in archives:
            with open_archive(limen, upload, new.name_encoding) as archive:
                if field == "files":
                    archive.people()


def _require_room(limen: Limen, connection: Connection) -> None:
    if len(jobs.active_ids(connection)) >= (most := limen.settings.max_queued_jobs):
        raise Unavailable("busy", f"{most:,} jobs are waiting already. Try again later.")


def _rebuild_under_way(connection: Connection, gallery: GalleryRow) -> bool:
    latest = jobs.find(connection, gallery_id=gallery.id, kind="rebuild")
    return latest is not None and latest["state"] in jobs.ACTIVE


def _plan_rebuild(limen: Limen, connection: Connection, gallery: GalleryRow, new: NewJob) -> None:
    if _rebuild_under_way(connection, gallery):
        raise Conflict("rebuild_under_way", "The gallery is being rebuilt. Cancel that job first.")
    changes = GalleryChanges(descriptor=new.descriptor, augment=new.augment)
    galleries.update(connection, gallery.id, next_recipe=next_recipe(limen, gallery, changes))
