"""Calibrates on ZIPs of footage. No stranger's features are saved, so a restart begins again."""

from collections.abc import Iterator
from contextlib import ExitStack

from app.errors import InvalidInput
from app.service import calibration
from app.service.calibration import MOST_PROBES, Probe
from app.service.context import Limen
from app.service.enrolment import FAULTS_OF_ONE_FILE, ReadFile
from app.service.jobs.archive import NOBODYS, Archive, Entry, open_archive
from app.service.jobs.lease import Lease
from app.service.jobs.results import file_row
from app.service.rebuilding import open_gallery
from app.service.uploads import joint_sha256
from app.store import subjects
from app.store.galleries import GalleryRow

Skipped = list[tuple[ReadFile, str | None]]
"""Each file, and the person whose folder it is in."""


def run(limen: Limen, lease: Lease) -> None:
    gallery, space = open_gallery(limen, lease.options.gallery)
    probes: list[Probe] = []
    skipped: Skipped = []
    for probe in _probes(limen, lease, gallery, skipped):
        probes.append(probe)
        if len(probes) > MOST_PROBES:
            detail = f"Calibration takes at most {MOST_PROBES:,} faces."
            raise InvalidInput("too_much_footage", detail)
    # Before the fit, since these explain a failure for too little footage.
    if not lease.counts:
        with lease.step() as step:
            for file, person in skipped:
                own = person and subjects.with_external_id(step.connection, gallery.id, person)
                row = file_row(file.result, person, own["id"] if own else None)
                step.results.append(("skipped", row))
    fitted = calibration.fit(limen, gallery, space, probes, lease.options.use_sightings)
    uploads = [*limen.job_files.of(lease.job), *limen.job_files.of(lease.job, "strangers")]
    sha256 = joint_sha256(uploads) if uploads else None
    with lease.step(last=True) as step:
        report = calibration.apply(step.connection, lease.actor, gallery, fitted, sha256)
        lease.report["calibration"] = report


def _probes(limen: Limen, lease: Lease, gallery: GalleryRow, skipped: Skipped) -> Iterator[Probe]:
    encoding = lease.options.name_encoding
    footage: list[tuple[Archive, Entry, str | None]] = []
    with ExitStack() as opened:
        for upload in limen.job_files.of(lease.job):
            archive = opened.enter_context(open_archive(limen, upload, encoding))
            people, loose = archive.people()
            footage += [(archive, e, person) for person, owned in people.items() for e in owned]
            skipped += [(ReadFile.refused(str(entry.path), NOBODYS), None) for entry in loose]
        for upload in limen.job_files.of(lease.job, "strangers"):
            archive = opened.enter_context(open_archive(limen, upload, encoding))
            footage += [(archive, entry, None) for entry in archive.entries]
        lease.done, lease.total = 0, len(footage)
        for archive, entry, person in footage:
            lease.check()
            try:
                own = None if person is None else calibration.enrolled(limen, gallery, person)
                with archive.unpacked(entry) as file:
                    yield from calibration.probes_in(limen, gallery, file, own)
            except FAULTS_OF_ONE_FILE as error:
                skipped.append((ReadFile.refused(str(entry.path), error), person))
            lease.done += 1
