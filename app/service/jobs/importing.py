"""Enrols a ZIP of people. Files are read side by side, and people are stored in order."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import Connection

from app.concurrency import side_by_side
from app.errors import Conflict, InvalidInput, LimenError
from app.service import enrolment
from app.service.context import Limen
from app.service.enrolment import FAULTS_OF_ONE_FILE, EnrolmentRequest, ReadFile
from app.service.jobs.archive import NOBODYS, Archive, Entry, open_archive
from app.service.jobs.lease import Lease, Step
from app.service.jobs.results import file_row
from app.service.rebuilding import open_gallery
from app.service.schemas.common import Text
from app.store import subjects

FILES_A_STEP = 20
_external_id: TypeAdapter[str] = TypeAdapter(Text)


@dataclass(frozen=True)
class _Part:
    """The files of one step."""

    person: str | None
    entries: Sequence[Entry]
    fault: LimenError | None = None
    """Why none of them can be enrolled."""


def run(limen: Limen, lease: Lease) -> None:
    [upload] = limen.job_files.of(lease.job)
    with open_archive(limen, upload, lease.options.name_encoding) as archive:
        _Importer(limen, lease, archive).run()
    with lease.step(last=True):
        pass


class _Importer:
    def __init__(self, limen: Limen, lease: Lease, archive: Archive) -> None:
        self._limen, self._lease, self._archive = limen, lease, archive
        self._gallery, self._space = open_gallery(limen, lease.options.gallery)
        self._saved = lease.job["checkpoint"] or {"parts": 0, "stored_subject_id": None}

    def run(self) -> None:
        self._lease.total = len(self._archive.entries)
        parts = _parts(self._archive)[self._saved["parts"] :]
        wanted = ((entry, part.fault) for part in parts for entry in part.entries)
        with side_by_side(self._read, wanted, self._limen.settings.job_slots) as read:
            for part in parts:
                self._enrol(part, list(islice(read, len(part.entries))))

    def _read(self, wanted: tuple[Entry, LimenError | None]) -> ReadFile:
        entry, fault = wanted
        self._lease.check()
        if fault is None:
            try:
                with self._archive.unpacked(entry) as upload:
                    return enrolment.read_file(self._limen, self._gallery, upload)
            except FAULTS_OF_ONE_FILE as error:
                fault = error
        return ReadFile.refused(str(entry.path), fault)

    def _enrol(self, part: _Part, files: list[ReadFile]) -> None:
        try:
            if part.person is not None and self._store(part, part.person, files):
                return
        except Conflict as error:
            if error.code != "too_many_samples":
                raise
            for file in files:
                if file.face:
                    file.refuse(error)
        with self._lease.step() as step:
            self._finish(step, part, files, self._subject_id(step.connection, part.person))

    def _store(self, part: _Part, person: str, files: list[ReadFile]) -> bool:
        """False if no file is usable."""
        limen, lease = self._limen, self._lease
        replace = lease.options.replace
        if replace and (stored_last := self._saved["stored_subject_id"]):
            # Only what the person had before this job is replaced, not its own earlier steps.
            with limen.database.read() as connection:
                replace = self._subject_id(connection, person) != stored_last
        request = EnrolmentRequest(person, [], None, replace, lease.options.allow_conflict)
        act = enrolment.Act(limen, lease.actor, self._gallery, self._space, request, files)
        if not act.screen():
            return False
        with lease.step() as step:
            self._saved["stored_subject_id"] = subject_id = act.store(step.connection)["id"]
            self._finish(step, part, files, subject_id)
        return True

    def _subject_id(self, connection: Connection, person: str | None) -> str | None:
        subject = person and subjects.with_external_id(connection, self._gallery.id, person)
        return subject["id"] if subject else None

    def _finish(
        self, step: Step, part: _Part, files: Sequence[ReadFile], subject_id: str | None
    ) -> None:
        for file in files:
            outcome = "refused" if file.result.error else "enrolled"
            step.results.append((outcome, file_row(file.result, part.person, subject_id)))
        self._lease.done = self._lease.counts.total() + len(files)
        self._saved["parts"] += 1
        step.checkpoint = self._saved


def _parts(archive: Archive) -> list[_Part]:
    people, loose = archive.people()
    whole = [_Part(None, loose, NOBODYS)]
    for name, entries in people.items():
        try:
            whole.append(_Part(_external_id.validate_python(name), entries))
        except ValidationError:
            fault = InvalidInput("invalid_name", "The folder's name is blank, or too long.")
            whole.append(_Part(None, entries, fault))
    return [
        _Part(part.person, part.entries[start : start + FILES_A_STEP], part.fault)
        for part in whole
        for start in range(0, len(part.entries), FILES_A_STEP)
    ]
