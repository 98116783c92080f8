"""Fits a gallery's thresholds to labelled footage from its site."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

from app.errors import InvalidInput
from app.faces.box import Box
from app.faces.observed import ObservedFace, Quality, View
from app.matching.calibration import CalibrationReport
from app.options import Options
from app.service import templating
from app.service.actor import Actor
from app.service.context import Limen
from app.service.enrolment import FAULTS_OF_ONE_FILE
from app.service.indexes import Snapshot
from app.service.picking import one_usable_face
from app.service.rebuilding import open_gallery
from app.service.schemas.common import Output
from app.service.schemas.subjects import FileError, FileResult
from app.service.uploads import Upload, joint_sha256
from app.store import galleries, sightings, subjects, templates
from app.store.galleries import GalleryRow
from app.store.paging import Slice

MOST_SIGHTINGS = 1000
Probe = tuple[ObservedFace, str | None]
"""A face, and the id of its true subject; None for a stranger."""


class Calibration(Output):
    report: CalibrationReport
    """The false-match and miss rates on this footage, with confidence intervals."""
    skipped: list[FileResult]
    """The files that gave no usable face."""


@dataclass(frozen=True)
class Footage:
    known: Sequence[tuple[Upload, str]]
    """Each file shows one enrolled person, given by external id."""
    strangers: Sequence[Upload]
    """Nobody in these is enrolled."""
    use_sightings: bool


def calibrate(limen: Limen, actor: Actor, name: str, footage: Footage) -> Calibration:
    gallery, space = open_gallery(limen, name)
    labelled = [*_resolve(limen, gallery, footage.known), *((u, None) for u in footage.strangers)]
    probes, skipped = _observe(limen, gallery, labelled)
    if footage.use_sightings:
        probes += _confirmed_sightings(limen, gallery)
    with limen.indexes.snapshot(gallery, space) as snapshot:
        site_fit, fitted = snapshot.matcher.calibrate(_with_templates(snapshot, probes))
    report = asdict(fitted)
    with limen.database.write() as connection:
        gallery = templating.lock(connection, gallery)
        galleries.update(connection, gallery.id, site_fit=site_fit, calibration=report)
        sha256 = joint_sha256([upload for upload, _ in labelled]) if labelled else None
        actor.log(connection, "calibration.fit", gallery, input_sha256=sha256, report=report)
    return Calibration(report=fitted, skipped=skipped)


def forget(limen: Limen, actor: Actor, name: str) -> None:
    with limen.database.write() as connection:
        gallery = galleries.locked(connection, name)
        galleries.update(connection, gallery.id, site_fit=None, calibration=None)
        actor.log(connection, "calibration.delete", gallery)


def _resolve(
    limen: Limen, gallery: GalleryRow, known: Sequence[tuple[Upload, str]]
) -> list[tuple[Upload, str | None]]:
    resolved: list[tuple[Upload, str | None]] = []
    with limen.database.read() as connection:
        for upload, external_id in known:
            subject = subjects.with_external_id(connection, gallery.id, external_id)
            if not (subject and subject["enabled"] and subject["sample_count"]):
                raise InvalidInput(
                    "subject_not_enrolled", f"The subject {external_id!r} is not enrolled."
                )
            resolved.append((upload, subject["id"]))
    return resolved


def _observe(
    limen: Limen, gallery: GalleryRow, labelled: Sequence[tuple[Upload, str | None]]
) -> tuple[list[Probe], list[FileResult]]:
    probes: list[Probe] = []
    skipped = []
    for upload, subject_id in labelled:
        try:
            faces = limen.observe([upload], gallery.probe_recipe, Options(crops="none")).faces
            usable = [face for face in faces if face.usable]
            if subject_id is not None or not usable:
                usable = [one_usable_face(faces)]
            probes += [(face, subject_id) for face in usable]
        except FAULTS_OF_ONE_FILE as error:
            fault = FileError(code=error.code, detail=error.detail)
            skipped.append(FileResult(filename=upload.filename, error=fault))
    return probes, skipped


def _confirmed_sightings(limen: Limen, gallery: GalleryRow) -> list[Probe]:
    with limen.database.read() as connection:
        found, _ = sightings.page(connection, gallery.id, Slice(MOST_SIGHTINGS), review="confirmed")
        # One that became a sample would be matched against itself.
        rows = [row for row in found if row["has_image"] and not row["sample_id"]]
        crops = [sightings.crop(connection, row["id"]) for row in rows]
    probes: list[Probe] = []
    for row, features in zip(rows, limen.describe(crops, gallery.probe_recipe), strict=True):
        box = Box(**row["evidence"]["box"])
        view = View(0, box, Quality(row["quality"]), features)
        probes.append((ObservedFace(0, [view], [(0, box)]), row["subject_id"]))
    return probes


def _with_templates(
    snapshot: Snapshot, probes: Sequence[Probe]
) -> list[tuple[ObservedFace, int | None]]:
    """Leaves out the faces of subjects that have been disabled or erased."""
    ids: dict[str | None, int | None] = {None: None}
    for subject_id in {subject_id for _, subject_id in probes if subject_id}:
        if row := templates.of_subject(snapshot.connection, subject_id, snapshot.gallery.model):
            ids[subject_id] = row["id"]
    return [(face, ids[subject_id]) for face, subject_id in probes if subject_id in ids]
