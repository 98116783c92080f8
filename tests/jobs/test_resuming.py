import numpy as np
import pytest

from app.media.info import MediaLimits
from app.service.jobs.resuming import open_from
from tests.corpus import write_clip


@pytest.mark.parametrize(
    ("container", "codec", "joined"),
    [
        ("mp4", "libx264", 1),
        ("matroska", "libx264", 1),
        ("avi", "mjpeg", 1),
        ("h264", "libx264", 1),
        ("mpeg", "mpeg2video", 1),
        ("mpegts", "libx264", 3),
    ],
)
def test_a_clip_read_from_its_middle_has_the_same_frames(tmp_path, container, codec, joined):
    frames = [np.full((32, 32), 7 * number % 250, np.uint8) for number in range(900 // joined)]
    clip = write_clip(tmp_path / "clip", frames, 25, codec, container)
    clip.write_bytes(clip.read_bytes() * joined)

    def read(start_s):
        with open_from([clip], MediaLimits(), start_s, lambda: None) as media:
            return [(frame.time_s, round(frame.grey(1).mean())) for frame in media.frames()]

    later = [frame for frame in read(0) if frame[0] >= 30.3]
    assert len(later) > 100 and read(30.3) == later
