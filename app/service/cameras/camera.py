"""One camera that this process has taken: its status, its back-off, and the judging of looks."""

import logging
import math
import random
import time
from concurrent.futures import Future
from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection

from app.errors import LimenError, Unavailable
from app.faces.box import Box
from app.options import Options, Recipe
from app.service import judging
from app.service.actor import Actor
from app.service.cameras.messages import Ended, Look, Pulse, Task
from app.service.cameras.passes import Passes
from app.service.context import Limen
from app.service.logs import log, log_failure
from app.service.rebuilding import open_gallery
from app.service.recording import JudgedFace, LivePass, record_identification
from app.service.schemas.cameras import CameraError, CameraStatus
from app.service.schemas.identification import Face, SearchOptions
from app.store import events, leases, sightings
from app.store.paging import Record
from app.store.schema import now

FIRST_PAUSE_S = 1
LONGEST_PAUSE_S = 30
STEADY_S = 10
"""After a connection that lasted this long, the pauses start short again."""
RECONNECT_ON = ("url", "zone", "min_face_px", "gallery_id", "detector", "descriptor", "version")


class WatchedCamera:
    def __init__(self, limen: Limen, holder: str, row: Record, group: int) -> None:
        self._limen = limen
        self._holder = holder
        self._passes = Passes(row["cooldown_s"])
        self._failures = 0
        self._live_since = math.inf
        self.id: str = row["id"]
        self.row = row
        self.group = group
        """Cameras of one group share a watcher process."""
        self.session: int | None = None
        self.heard_at = self.connect_at = time.monotonic()
        self.lost_at = -math.inf
        self.picture: Future[bytes] | None = None
        self.status = CameraStatus(state="connecting", last_error=row["status"].get("last_error"))

    @property
    def task(self) -> Task:
        row = self.row
        zone = Box(**row["zone"]) if row["zone"] else None
        options = Options(min_face_px=row["min_face_px"], zone=zone, early_looks=True)
        return Task(row["url"], Recipe(row["detector"], row["descriptor"]), options)

    def recall_passes(self, connection: Connection) -> None:
        """So that a restart or a takeover does not announce again those who were just named."""
        since = now() - timedelta(seconds=self.row["cooldown_s"])
        latest = {row["face_id"]: row for row in events.of_camera_since(connection, self.id, since)}
        for face_id, row in latest.items():
            if row["decision"] == "match":
                self._passes.remember(row["subject_id"], face_id, row["created_at"].timestamp())

    def follow(self, row: Record) -> bool:
        """Takes over the stored settings. True if they need a new connection."""
        before, self.row, self._passes.cooldown_s = self.row, row, row["cooldown_s"]
        return any(before[name] != row[name] for name in RECONNECT_ON)

    def reconnect_now(self) -> None:
        self._disconnected(0)
        self._failures, self.status.state = 0, "connecting"

    def on_pulse(self, pulse: Pulse) -> None:
        if self.status.state != "live":
            self._live_since = time.monotonic()
            log("camera live", camera_id=self.id)
        self.status.state = "live"
        self.status.fps, self.status.searched_fps = pulse.fps, pulse.searched_fps
        self.status.width, self.status.height = pulse.media.width, pulse.media.height

    def on_end(self, ended: Ended) -> None:
        if time.monotonic() - self._live_since > STEADY_S:
            self._failures = 0
        pause_s = min(FIRST_PAUSE_S * 2 ** min(self._failures, 10), LONGEST_PAUSE_S)
        self._failures += 1
        self._disconnected(pause_s * random.uniform(0.8, 1))
        self.status.state = "reconnecting"
        self._note_error(ended.code, ended.detail)

    def _note_error(self, code: str, detail: str) -> None:
        self.status.last_error = CameraError(code=code, detail=detail, at=now())
        log("camera failed", logging.WARNING, camera_id=self.id, code=code)

    def on_look(self, look: Look) -> None:
        try:
            self._judge(look)
        except Exception as error:
            self._passes.miss(look)
            if isinstance(error, LimenError):
                self._note_error(error.code, error.detail)
            else:
                log_failure("judging a camera's face failed", error)

    def _judge(self, look: Look) -> None:
        limen, row = self._limen, self.row
        gallery, space = open_gallery(limen, row["gallery"])
        made_for = row["gallery_id"], row["detector"], row["descriptor"], row["version"]
        if (gallery.id, gallery.detector, gallery.descriptor, gallery.version) != made_for:
            raise Unavailable("gallery_rebuilt", "The gallery has just changed its model.")
        options = SearchOptions.model_validate(
            {"min_face_px": row["min_face_px"], "source": row["name"]}
        )
        scoring = judging.scoring_for(space, options)
        with limen.indexes.snapshot(gallery, space) as snapshot:
            judged = judging.among_all(snapshot, look.face, scoring)

        def announce(face: Face, basis: Look, revision: int) -> None:
            search = judging.search_of(gallery, options, scoring, basis.media)
            search.captured_at = datetime.fromtimestamp(basis.started_at, UTC)
            actor = Actor(self.id, row["name"], "identify")
            faces = [JudgedFace.of(face, basis.face)]
            with limen.database.write(flush=False) as connection:
                # A process that was frozen may not know yet that another has the camera.
                if not leases.take(connection, self.id, self._holder, limen.settings.takeover_s):
                    return
                if revision > 1 and not sightings.withdraw(connection, face.id):
                    return
                live = LivePass(self.id, revision)
                record_identification(
                    limen, connection, actor, gallery, search, faces, None, "camera", live
                )

        self._passes.see(look, judged.face, announce)

    def _disconnected(self, pause_s: float) -> None:
        self.session, self.connect_at = None, time.monotonic() + pause_s
        self._live_since = math.inf
        self.status.fps = self.status.searched_fps = 0
        self._passes.end_session(time.time())
