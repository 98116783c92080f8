"""Takes cameras that nobody watches, and keeps them connected. All in one thread.

Cameras share a few watcher processes, since each process holds the networks. When one process is
lost twice, half of its cameras move to another, until the camera at fault is alone.
"""

import logging
import math
import time
from collections import Counter
from concurrent.futures import Future
from itertools import count
from multiprocessing.connection import wait

from app.concurrency import MOST_THREADS
from app.errors import LimenError
from app.service.cameras.camera import WatchedCamera
from app.service.cameras.messages import Ended, Look, Picture, Pulse, Report, SendPicture, Stop
from app.service.cameras.watcher import Watcher
from app.service.context import Limen
from app.service.logs import log, log_failure
from app.store import cameras, leases
from app.store.schema import new_id

TICK_S = 0.5
SUSPECT_FOR_S = 600
SILENT_TIMEOUTS = 5
"""Opening a stream and waiting for its key frame may take this many camera timeouts in all."""
FAREWELL_S = 2


class Supervisor:
    def __init__(self, limen: Limen) -> None:
        self._limen = limen
        self._settings = limen.settings
        self._holder = new_id()
        self._cameras: dict[str, WatchedCamera] = {}
        self._watchers: dict[int, Watcher] = {}
        for_the_cores = math.ceil(self._settings.workers / MOST_THREADS)
        self._usual_groups = range(self._settings.camera_workers or for_the_cores)
        self._new_groups = count(len(self._usual_groups))
        self._sessions = count()
        self._renewed_at = 0.0

    def watch_cameras(self, limen: Limen) -> None:
        """Until the service stops."""
        try:
            while not limen.stopping.is_set():
                try:
                    self._follow_store()
                except LimenError as error:
                    # Nobody else can take the cameras while the database is away.
                    log_failure("following the cameras failed", error)
                self._connect()
                self._listen(time.monotonic() + TICK_S)
                self._kill_stalled()
        finally:
            self._hand_over()

    def ask_for_picture(self, camera_id: str) -> Future[bytes] | None:
        """From any thread. None unless the camera is live in this process."""
        camera = self._cameras.get(camera_id)
        if camera is None or camera.status.state != "live":
            return None
        watcher, session = self._watchers.get(camera.group), camera.session
        if watcher is None or session is None:
            return None
        picture = camera.picture = camera.picture or Future()
        watcher.send(session, SendPicture())
        return picture

    def _follow_store(self) -> None:
        with self._limen.database.read() as connection:
            wanted = {row["id"]: row for row in cameras.every(connection) if row["enabled"]}
            taken = leases.held(connection) if wanted else set()
        for camera in list(self._cameras.values()):
            if camera.id not in wanted:
                self._release(camera)
            elif camera.follow(wanted[camera.id]):
                self._stop(camera)
                camera.reconnect_now()
        self._renew()
        free = [row for id_, row in wanted.items() if id_ not in taken and id_ not in self._cameras]
        # A few at a time, so that replicas which start together share them.
        for row in free[: min(2, self._settings.max_cameras - len(self._cameras))]:
            with self._limen.database.write(flush=False) as connection:
                if leases.take(connection, row["id"], self._holder, self._settings.takeover_s):
                    camera = WatchedCamera(self._limen, self._holder, row, self._emptiest_group())
                    camera.recall_passes(connection)
                    cameras.update(connection, camera.id, status=_stored(camera))
                    self._cameras[camera.id] = camera

    def _renew(self) -> None:
        """Also stores each status: at once if its state has changed."""
        takeover_s, held = self._settings.takeover_s, list(self._cameras.values())
        due = time.monotonic() - self._renewed_at > min(takeover_s / 5, 2)
        if not any(due or c.status.state != c.row["status"].get("state") for c in held):
            return
        with self._limen.database.write(flush=False) as connection:
            for camera in held:
                if leases.take(connection, camera.id, self._holder, takeover_s):
                    cameras.update(connection, camera.id, status=_stored(camera))
                else:
                    self._stop(self._cameras.pop(camera.id))
        self._renewed_at = time.monotonic()

    def _emptiest_group(self) -> int:
        sizes = Counter(camera.group for camera in self._cameras.values())
        return min(self._usual_groups, key=lambda group: sizes[group])

    def _connect(self) -> None:
        for group in self._watchers.keys() - {camera.group for camera in self._cameras.values()}:
            self._watchers.pop(group).kill()
        for camera in self._cameras.values():
            if camera.session is None and camera.connect_at <= time.monotonic():
                if camera.group not in self._watchers:
                    self._watchers[camera.group] = Watcher(self._settings)
                camera.session, camera.heard_at = next(self._sessions), time.monotonic()
                self._watchers[camera.group].send(camera.session, camera.task)

    def _listen(self, until: float) -> None:
        if not self._watchers:
            self._limen.stopping.wait(until - time.monotonic())
        while self._watchers and (left_s := until - time.monotonic()) > 0:
            ready = wait([watcher.pipe for watcher in self._watchers.values()], left_s)
            for group, watcher in list(self._watchers.items()):
                if watcher.pipe in ready:
                    try:
                        message = watcher.pipe.recv()
                    except (EOFError, OSError):
                        self._lose(group, "crashed")
                    else:
                        self._hear(*message)

    def _hear(self, session: int, report: Report) -> None:
        camera = next((c for c in self._cameras.values() if c.session == session), None)
        if camera is None:
            return
        camera.heard_at = time.monotonic()
        match report:
            case Pulse():
                camera.on_pulse(report)
            case Ended() if self._limen.stopping.is_set():
                camera.session = None
            case Ended():
                camera.on_end(report)
            case Picture() if asked := camera.picture:
                camera.picture = None
                asked.set_result(report.jpeg)
            case Look():
                camera.on_look(report)

    def _kill_stalled(self) -> None:
        settings = self._settings
        for camera in self._cameras.values():
            timeouts = 1 if camera.status.state == "live" else SILENT_TIMEOUTS
            patience_s = settings.stall_timeout_s + timeouts * settings.camera_timeout_s
            silent = camera.session is not None and time.monotonic() - camera.heard_at > patience_s
            # With reports still unread, it is this thread that was held up.
            if silent and not self._watchers[camera.group].pipe.poll():
                self._lose(camera.group, "stalled")

    def _lose(self, group: int, cause: str) -> None:
        self._watchers.pop(group).kill()
        self._limen.metrics.workers_lost.labels(cause).inc()
        log(f"camera worker {cause}", logging.ERROR)
        members = [camera for camera in self._cameras.values() if camera.group == group]
        again = any(time.monotonic() - camera.lost_at < SUSPECT_FOR_S for camera in members)
        new_group = next(self._new_groups)
        for place, camera in enumerate(members):
            if camera.session is not None:
                camera.on_end(
                    Ended(f"decoder_{cause}", f"The process that read the stream {cause}.")
                )
            camera.lost_at = time.monotonic()
            if again and place % 2:
                camera.group = new_group

    def _stop(self, camera: WatchedCamera) -> None:
        if camera.session is not None:
            self._watchers[camera.group].send(camera.session, Stop())

    def _release(self, camera: WatchedCamera) -> None:
        self._stop(self._cameras.pop(camera.id))
        with self._limen.database.write(flush=False) as connection:
            leases.release(connection, camera.id, self._holder)

    def _hand_over(self) -> None:
        """Judges the faces that are still in view, then frees the cameras for another process."""
        held, deadline = list(self._cameras.values()), time.monotonic() + FAREWELL_S
        try:
            for camera in held:
                self._stop(camera)
            while time.monotonic() < deadline and any(
                camera.session is not None and camera.status.state == "live" for camera in held
            ):
                self._listen(time.monotonic() + 0.05)
        finally:
            self._cameras = {}
            while self._watchers:
                self._watchers.popitem()[1].kill()
        for camera in held:
            with self._limen.database.write(flush=False) as connection:
                leases.release(connection, camera.id, self._holder)


def _stored(camera: WatchedCamera) -> dict[str, object]:
    return camera.status.model_dump(mode="json")
