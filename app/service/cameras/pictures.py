"""A camera's current picture. It shows strangers, so it passes through memory alone."""

from contextlib import suppress

from app.service.cameras.supervisor import Supervisor
from app.service.context import Limen
from app.service.worker import Bench
from app.store import cameras

NEXT_FRAME_S = 3


def current(limen: Limen, supervisor: Supervisor, camera_id: str) -> bytes:
    with limen.database.read() as connection:
        url = cameras.get(connection, camera_id)["url"]
    if asked := supervisor.ask_for_picture(camera_id):
        with suppress(TimeoutError):
            return asked.result(NEXT_FRAME_S)
    # The camera is disabled, or failing, or watched by another replica.
    return limen.workers.call(_connect_for_one, url, limen.settings.camera_timeout_s)


def _connect_for_one(bench: Bench, url: str, timeout_s: float) -> bytes:
    from app.service.cameras.watching import one_picture

    return one_picture(url, bench.observer.limits, timeout_s)
