import threading
from contextlib import closing

import pytest

from app.errors import UnsupportedMedia
from app.faces.observed import ObservedFace
from app.media.info import MediaInfo
from app.options import Options, Progress, Recipe
from app.service import worker
from app.service.metrics import Metrics
from app.service.pool import WorkerPool
from app.settings import Settings
from tests.pictures import clip


def test_a_task_streams_its_items_and_can_be_cancelled(tmp_path):
    settings = Settings(data_dir=tmp_path, models_dir=tmp_path, queue_timeout_s=1)
    walk, cancel = clip(tmp_path / "a.mp4", "ada"), threading.Event()
    with closing(WorkerPool(settings, Metrics(), 1)) as pool:

        def follow(file):
            arguments = [file], Recipe("haar", "mrh"), Options()
            return pool.stream(worker.follow, *arguments, cancel=cancel)

        for number, _ in enumerate(follow(walk)):
            assert number == 0
            cancel.set()
        cancel.clear()
        with pytest.raises(UnsupportedMedia):
            list(follow(b"some text"))
        kinds = [type(item) for item in follow(walk)]
    assert kinds[:2] == [MediaInfo, Progress] and kinds.count(ObservedFace) == 1
