"""Draws a reply's boxes and names on a copy of the image or clip."""

import bisect
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

import av
from PIL import Image, ImageDraw, ImageFont

from app.cli.output import progress_bar
from app.errors import InvalidInput
from app.media.files import open_media
from app.media.frame import Frame, Media
from app.media.info import MediaLimits

COLOURS = {"match": "#16a34a", "possible": "#d97706", "unknown": "#2563eb", "unusable": "#6b7280"}
FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf")
CLIP_SUFFIXES = (".mp4", ".mkv", ".mov")
MILLISECOND = Fraction(1, 1000)
HIDDEN_AFTER_S = 0.6
"""Across a longer gap in a track, the face was out of sight."""


def draw_all(
    answers: Sequence[tuple[Sequence[Path], Any]], out: Path, *, as_folder: bool
) -> Iterator[Path]:
    taken: set[Path] = set()
    for files, reply in answers:
        still = reply["media"]["kind"] == "image"
        target = out
        if as_folder or out.is_dir():
            out.mkdir(parents=True, exist_ok=True)
            suffix = ".jpg" if still else ".mp4"
            target = out / f"{files[0].stem}-faces{suffix}"
            if target in taken:
                target = out / f"{files[0].stem}-faces-{len(taken)}{suffix}"
            taken.add(target)
        suffixes = (".jpg", ".jpeg", ".png", ".webp") if still else CLIP_SUFFIXES
        if target.suffix.lower() not in suffixes:
            raise InvalidInput("invalid_request", f"--draw needs one of: {', '.join(suffixes)}")
        # The service has accepted the media, perhaps under higher limits than the usual.
        with open_media(files, MediaLimits(2**31 - 1, float("inf"))) as media:
            if still:
                _annotated(next(media.frames()), reply["faces"]).save(target, quality=90)
            else:
                _write_clip(media, reply, target)
        yield target


def _write_clip(media: Media, reply: Any, target: Path) -> None:
    with av.open(str(target), "w") as container, progress_bar() as bar:
        stream = container.add_stream("libx264", 25, options={"preset": "veryfast"})
        stream.width, stream.height = media.info.width // 2 * 2, media.info.height // 2 * 2
        stream.pix_fmt = "yuv420p"
        stream.codec_context.time_base = MILLISECOND
        task = bar.add_task("Drawing", total=round(reply["media"]["duration_s"] or 0) or None)
        pts = -1
        for frame in media.frames():
            picture = av.VideoFrame.from_image(_annotated(frame, reply["faces"]))  # type: ignore[no-untyped-call]
            pts = max(round(frame.time_s / MILLISECOND), pts + 1)
            picture.pts, picture.time_base = pts, MILLISECOND
            container.mux(stream.encode(picture))
            bar.update(task, completed=frame.time_s)
        container.mux(stream.encode())


def _annotated(frame: Frame, faces: Sequence[Any]) -> Image.Image:
    pixels = frame.pixels((0, 0, frame.width, frame.height), 1.0)
    image = Image.fromarray(pixels[..., ::-1])
    pen, font = ImageDraw.Draw(image), _font(max(frame.height // 36, 12))
    for face in faces:
        if (box := _box_at(face["track"]["path"], frame.time_s)) is None:
            continue
        x, y, width, height = box
        colour = COLOURS[face["decision"]]
        label = face["subject"]["name"] if face["subject"] else face["decision"]
        pen.rectangle((x, y, x + width, y + height), None, colour, max(frame.height // 300, 2))
        _, _, text_width, text_height = pen.textbbox((0, 0), label, font)
        left, top = max(x, 0), max(y - text_height - 4, 0)
        pen.rectangle((left, top, left + text_width + 6, top + text_height + 4), colour)
        pen.text((left + 3, top + 1), label, "white", font)
    return image


def _box_at(path: Sequence[Any], time_s: float) -> list[float] | None:
    """Between two sights of a face, the box moves evenly."""
    time_s = round(time_s, 3)
    index = bisect.bisect_left(path, time_s, key=lambda point: point["time_s"])
    if index == len(path):
        return None
    after = path[index]
    if after["time_s"] == time_s:
        return list(after["box"].values())
    before = path[index - 1]
    gap_s = after["time_s"] - before["time_s"]
    if index == 0 or gap_s > HIDDEN_AFTER_S:
        return None
    share = (time_s - before["time_s"]) / gap_s
    return [a + (after["box"][side] - a) * share for side, a in before["box"].items()]


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """Pillow's own font has little beyond ASCII."""
    for name in FONTS:
        try:
            return ImageFont.truetype(name, size)
        except OSError:
            continue
    return ImageFont.load_default(size)
