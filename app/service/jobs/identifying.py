"""Identifies the people in a long recording, and records them as it goes."""

import time
from contextlib import closing
from dataclasses import replace

from app.faces.observed import ObservedFace
from app.media.info import MediaInfo
from app.options import Progress
from app.service import worker
from app.service.context import Limen
from app.service.jobs.lease import Lease
from app.service.jobs.ledger import Ledger
from app.service.jobs.results import face_row
from app.service.judging import among_all, name_each_subject_once, scoring_for, search_of
from app.service.rebuilding import open_gallery
from app.service.recording import JudgedFace, record_identification
from app.service.uploads import joint_sha256

CHECKPOINT_EVERY_S = 1


def run(limen: Limen, lease: Lease) -> None:
    recorder = _Recorder(limen, lease)
    ledger, saved_at = recorder.ledger, time.monotonic()
    files = [upload.content for upload in recorder.uploads]
    task = files, recorder.gallery.probe_recipe, lease.options.pipeline_options(), ledger.start_s
    with closing(limen.workers.stream(worker.follow, *task, cancel=lease.interrupted)) as reports:
        for report in reports:
            if isinstance(report, ObservedFace):
                ledger.add(report)
            elif isinstance(report, MediaInfo):
                recorder.note_media(report)
            elif recorder.media.kind == "video":
                lease.done = max(lease.done, report.time_s)
                overdue = time.monotonic() - saved_at > CHECKPOINT_EVERY_S
                if (ledger.waiting or overdue) and ledger.may_save(report):
                    recorder.save(report)
                    saved_at = time.monotonic()
    lease.check()
    recorder.save(None)


class _Recorder:
    media: MediaInfo

    def __init__(self, limen: Limen, lease: Lease) -> None:
        self._limen, self._lease = limen, lease
        self.uploads = limen.job_files.of(lease.job)
        self.gallery, self._space = open_gallery(limen, lease.options.gallery)
        self._scoring = scoring_for(self._space, lease.options)
        self.ledger = Ledger(lease.job["checkpoint"])

    def note_media(self, media: MediaInfo) -> None:
        lease = self._lease
        # The damage may lie in a part that an earlier try read.
        if (earlier := lease.report.get("search")) and not earlier["media"]["complete"]:
            media = replace(media, complete=False)
        self.media, lease.total = media, media.duration_s
        search = search_of(self.gallery, lease.options, self._scoring, media)
        lease.report["search"] = search.model_dump(mode="json") | {"id": lease.job["id"]}

    def save(self, progress: Progress | None) -> None:
        """Record the waiting tracks. With no `progress`, the media has ended."""
        limen, lease, ledger = self._limen, self._lease, self.ledger
        judged = self._judge_waiting()
        with lease.step(last=progress is None) as step:
            if judged or not (progress or lease.counts):
                search = search_of(self.gallery, lease.options, self._scoring, self.media)
                sha256 = joint_sha256(self.uploads)
                record_identification(
                    limen, step.connection, lease.actor, self.gallery, search, judged, sha256, "job"
                )
            faces = [one.face for one in judged]
            step.results += [(face.decision, face_row(face)) for face in faces]
            ledger.recorded([face.subject.id if face.subject else None for face in faces])
            step.checkpoint = ledger.checkpoint(progress) if progress else None

    def _judge_waiting(self) -> list[JudgedFace]:
        tracks = self.ledger.waiting
        if not tracks:
            return []
        tracks.sort(key=lambda track: track.order)
        with self._limen.indexes.snapshot(self.gallery, self._space) as snapshot:
            self.gallery = snapshot.gallery
            paths = self._lease.options.paths
            judged = [among_all(snapshot, track, self._scoring, paths) for track in tracks]
        name_each_subject_once(judged)
        for track, one in zip(tracks, judged, strict=True):
            if one.face.subject and self.ledger.named_elsewhere(track, one.face.subject.id):
                one.face.decision, one.face.subject = "possible", None
        return judged
