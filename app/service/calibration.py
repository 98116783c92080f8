"""Fits a gallery's thresholds to labelled footage from its site."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import Connection

from app.errors import InvalidInput
from app.faces.box import Box
from app.faces.observed import ObservedFace, Quality, View
from app.matching.calibration import CalibrationReport
from app.matching.space import Space
from app.options import Options
from app.service import templating
from app.service.actor import Actor
from app.service.context import Limen
from app.service.enrolment import FAULTS_OF_ONE_FILE, ReadFile
from app.service.indexes import Snapshot
from app.service.picking import one_usable_face
from app.service.rebuilding import open_gallery
from app.service.schemas.common import Output
from app.service.schemas.subjects import FileResult
from app.service.uploads import Upload, joint_sha256
from app.store import galleries, sightings, subjects, templates
from app.store.galleries import GalleryRow
from app.store.paging import Slice

MOST_SIGHTINGS = 1000
MOST_PROBES = 2000
Fit = tuple[dict[str, Any], CalibrationReport]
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
    known = [(upload, enrolled(limen, gallery, person)) for upload, person in footage.known]
    labelled = [*known, *((upload, None) for upload in footage.strangers)]

    def read(file: tuple[Upload, str | None]) -> list[Probe] | FileResult:
        try:
            return probes_in(limen, gallery, *file)
        except FAULTS_OF_ONE_FILE as error:
            return ReadFile.refused(file[0].filename, error).result

    outcomes = limen.each(read, labelled)
    probes = [probe for found in outcomes if isinstance(found, list) for probe in found]
    skipped = [found for found in outcomes if isinstance(found, FileResult)]
    fitted = fit(limen, gallery, space, probes, footage.use_sightings)
    sha256 = joint_sha256([upload for upload, _ in labelled]) if labelled else None
    with limen.database.write() as connection:
        apply(connection, actor, gallery, fitted, sha256)
    return Calibration(report=fitted[1], skipped=skipped)


def fit(
    limen: Limen, gallery: GalleryRow, space: Space, probes: Sequence[Probe], use_sightings: bool
) -> Fit:
    if use_sightings:
        probes = [*probes, *_confirmed_sightings(limen, gallery)]
    with limen.indexes.snapshot(gallery, space) as snapshot:
        return snapshot.matcher.calibrate(_with_templates(snapshot, probes))


def apply(
    connection: Connection, actor: Actor, gallery: GalleryRow, fitted: Fit, sha256: str | None
) -> dict[str, Any]:
    """Gives the report as it is stored."""
    site_fit, report = fitted[0], asdict(fitted[1])
    gallery = templating.lock(connection, gallery)
    galleries.update(connection, gallery.id, site_fit=site_fit, calibration=report)
    actor.log(connection, "calibration.fit", gallery, input_sha256=sha256, report=report)
    return report


def forget(limen: Limen, actor: Actor, name: str) -> None:
    with limen.database.write() as connection:
        gallery = galleries.locked(connection, name)
        galleries.update(connection, gallery.id, site_fit=None, calibration=None)
        actor.log(connection, "calibration.delete", gallery)


def enrolled(limen: Limen, gallery: GalleryRow, external_id: str) -> str:
    """The subject's id."""
    with limen.database.read() as connection:
        subject = subjects.with_external_id(connection, gallery.id, external_id)
    if not (subject and subject["enabled"] and subject["sample_count"]):
        raise InvalidInput("subject_not_enrolled", f"The subject {external_id!r} is not enrolled.")
    return str(subject["id"])


def probes_in(
    limen: Limen, gallery: GalleryRow, upload: Upload, subject_id: str | None
) -> list[Probe]:
    faces = limen.observe([upload], gallery.probe_recipe, Options(crops="none")).faces
    usable = [face for face in faces if face.usable]
    if subject_id is not None or not usable:
        usable = [one_usable_face(faces)]
    return [(face, subject_id) for face in usable]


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
