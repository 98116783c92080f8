"""Any ordinary recording gives the same tracks, names and times as a plain MP4."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from app.errors import TooLarge
from app.media.files import open_media
from app.media.info import MediaLimits
from tests.corpus import colour, write_clip
from tests.pictures import BACKGROUND, HEIGHT, WIDTH, photo, scene

FPS = 25


def story():
    """0.8 s of nobody, then Ada for 1.2 s."""
    empty = [np.full((HEIGHT, WIDTH), BACKGROUND, np.uint8)] * 20
    return [colour(frame) for frame in empty + [scene("ada", 2, n // 2) for n in range(30)]]


def special(path, frames=None, times=None, prepare=None, audio=False, options=None):
    frames = frames or story()
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", FPS, {"crf": "18", **(options or {})})
        stream.height, stream.width = frames[0].shape[:2]
        stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        if audio:
            sound = container.add_stream("aac", 8000, layout="mono")
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 32_000), "f"), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux([*sound.encode(silence), *sound.encode()])
        for number, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "bgr24")
            frame.pts = round(1000 * (times[number] if times else number / FPS))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def variable_rate(path):
    kept = [0, 10, *range(20, 35), *range(35, 50, 2)]
    return special(path, [story()[n] for n in kept], [n / FPS for n in kept])


def squeezed(path):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    return special(path, [cv2.resize(f, (WIDTH * 2 // 3, HEIGHT)) for f in story()], None, prepare)


def rotated(path):
    turned = [np.rot90(frame) for frame in story()]
    return special(path, turned, prepare=lambda stream: stream.set_display_rotation(-90))


def interlaced(path):
    frames = [frame.copy() for frame in story()]
    for frame in frames:
        frame[1::2] = np.roll(frame[1::2], 6, axis=1)
    return special(path, frames, options={"flags": "+ildct+ilme"})


def resized_midway(path):
    first = write_clip(path, story()[:30], FPS).read_bytes()
    larger = [cv2.resize(frame, None, fx=2, fy=2) for frame in story()[30:]]
    path.write_bytes(first + write_clip(path, larger, FPS).read_bytes())
    return path


def plain(codec="libx264", container=None, **options):
    return lambda path: write_clip(path, story(), FPS, codec, container, **options)


FORMS = {
    "plain.mp4": plain(),
    "fragmented.mp4": plain(movflags="frag_keyframe+empty_moov"),
    "plain.mkv": plain(),
    "vp8.webm": plain("libvpx"),
    "mjpeg.avi": plain("mjpeg"),
    "plain.ts": plain(),
    "program.mpg": plain("mpeg2video", "vob"),
    "raw.h264": plain(),
    "raw.hevc": plain("libx265"),
    "rotated.mov": rotated,
    "variable.mkv": variable_rate,
    "late.ts": lambda path: special(path, times=[5000 + n / FPS for n in range(50)]),
    "late.mkv": lambda path: special(path, times=[5000 + n / FPS for n in range(50)]),
    "squeezed.mp4": squeezed,
    "interlaced.ts": interlaced,
    "sound.mp4": lambda path: special(path, audio=True),
    "sound.mkv": lambda path: special(path, audio=True),
    "resized.h264": resized_midway,
}


@pytest.fixture(scope="module")
def with_ada(api):
    api.enrol(gallery := api.new_gallery(), "ada", photo("ada", 2), photo("ada", 0))
    return gallery


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_recording_gives_the_same_track(api, with_ada, tmp_path, name):
    reply = api.upload(f"{with_ada}/identify", FORMS[name](tmp_path / name).read_bytes()).json()
    assert reply["media"] == {
        "kind": "video",
        "width": WIDTH,
        "height": HEIGHT,
        "duration_s": pytest.approx(2, abs=0.1),
        "complete": True,
    }
    [face] = reply["faces"]
    assert face["subject"]["external_id"] == "ada"
    assert face["track"]["start_s"] == pytest.approx(0.87, abs=0.1)
    assert face["track"]["end_s"] == pytest.approx(1.89, abs=0.1)


@pytest.mark.parametrize("name", ["a.mp4", "fragmented.mp4", "a.mkv", "a.ts", "a.h264", "a.avi"])
def test_a_recording_cut_off_mid_frame_gives_what_decodes(api, with_ada, tmp_path, name):
    flags = {"a.mp4": "faststart", "fragmented.mp4": "frag_keyframe+empty_moov"}.get(name)
    random = np.random.default_rng(0)
    noisy = [cv2.add(f, random.integers(0, 12, f.shape, np.uint8)) for f in story()[20:]]
    path = write_clip(tmp_path / name, noisy, FPS, **({"movflags": flags} if flags else {}))
    with av.open(str(path)) as container:
        packet = [(each.pos, each.size) for each in container.demux() if each.size][20]
    reply = api.upload(f"{with_ada}/identify", path.read_bytes()[: packet[0] + packet[1] // 2])
    assert reply.json()["media"]["complete"] is False
    assert [face["subject"]["external_id"] for face in reply.json()["faces"]] == ["ada"]


def test_an_mp4_cut_off_before_its_index_says_so(api, with_ada, tmp_path):
    reply = api.upload(f"{with_ada}/identify", plain()(tmp_path / "a.mp4").read_bytes()[:4000])
    assert (reply.status_code, reply.json()["code"]) == (422, "damaged_media")


@pytest.mark.parametrize("name", ["stated.mp4", "unstated.h264"])
def test_a_clip_past_the_limit_is_refused(tmp_path, name):
    limits = MediaLimits(max_clip_s=1)
    with pytest.raises(TooLarge), open_media([plain()(tmp_path / name)], limits) as media:
        list(media.frames())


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
        with open_media([clip], MediaLimits(), start_s=start_s) as media:
            return [(frame.time_s, round(frame.grey(1).mean())) for frame in media.frames()]

    later = [frame for frame in read(0) if frame[0] >= 30.3]
    assert len(later) > 100 and read(30.3) == later
