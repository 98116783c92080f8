"""Stills, and bursts of stills."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from app.arrays import Pixels
from app.errors import InvalidInput, LimenError, TooLarge
from app.media.frame import Frame
from app.media.info import MediaInfo, MediaLimits

Source = Path | bytes

FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM")
BURST_STEP_S = 0.2
"""A burst has no clock, so its pictures are taken to be this far apart."""

_DECODED_WHOLE = 2_500_000
"""In so few pixels a face usually needs them all, and decoding twice would cost more."""
_STRIP_PIXELS = 60_000
_QUARTER_TURNS = (5, 6, 7, 8)


@cache
def _prepare_decoders() -> None:
    pi_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
    Image.MAX_IMAGE_PIXELS = None  # MediaLimits.max_pixels is the one limit


class Stills:
    """One picture, or several taken as the frames of a clip."""

    def __init__(self, sources: Sequence[Source], sizes: Sequence[tuple[int, int]]) -> None:
        self._sources = sources
        self._sizes = sizes
        width, height = max(size[0] for size in sizes), max(size[1] for size in sizes)
        self.info = MediaInfo("image" if len(sources) == 1 else "burst", width, height)

    def frames(self) -> Iterator[Frame]:
        for number, (source, size) in enumerate(zip(self._sources, self._sizes, strict=True)):
            decode = in_burst(number, len(self._sources))(partial(_decode, source))
            yield Frame(round(number * BURST_STEP_S, 3), *size, decode)


@contextmanager
def in_burst(number: int, count: int) -> Iterator[None]:
    """Makes an error say which of several files caused it."""
    try:
        yield
    except LimenError as error:
        if count > 1:
            error.detail = f"File {number + 1} of {count}: {error.detail}"
        raise


def upright_size(source: Source, limits: MediaLimits) -> tuple[int, int] | None:
    """Width and height from the header alone, or None if this is no picture."""
    try:
        with _open(source) as image:
            width, height = image.size
            limits.check_pixels(width, height)
            turned = image.getexif().get(ExifTags.Base.Orientation) in _QUARTER_TURNS
            # Pillow reports a TIFF's size already turned.
            return (height, width) if turned and image.format != "TIFF" else (width, height)
    except UnidentifiedImageError:
        return None
    except TooLarge:
        raise
    except Exception as error:
        raise _damaged(error) from error


def _open(source: Source) -> Image.Image:
    _prepare_decoders()
    return Image.open(io.BytesIO(source) if isinstance(source, bytes) else source, formats=FORMATS)


def _decode(source: Source, scale: float) -> Pixels:
    try:
        with _open(source) as image:
            # JPEG can skip most of its work when a half, a quarter or an eighth will do.
            wanted = max(int(image.width * scale), 1), max(int(image.height * scale), 1)
            if image.width * image.height > _DECODED_WHOLE:
                image.draft("RGB", wanted)
            ImageOps.exif_transpose(image, in_place=True)
            return _as_bgr(image)
    except Exception as error:
        raise _damaged(error) from error


def _as_bgr(image: Image.Image) -> Pixels:
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        # Pillow would clip deep grey to white. Sensors fill anything from 10 to 16 bits.
        values = np.asarray(image, np.float32)
        image = Image.fromarray((values.clip(0) * (255 / (values.max() or 1))).astype(np.uint8))
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    # Strip by strip, the copies on the way stay in the processor's cache.
    step = _STRIP_PIXELS // image.width + 1
    for top in range(0, image.height, step):
        rows = pixels[top : top + step]
        strip = image.crop((0, top, image.width, top + len(rows)))
        if strip.has_transparency_data:
            strip = Image.alpha_composite(
                Image.new("RGBA", strip.size, "gray"), strip.convert("RGBA")
            )
        packed = (strip if strip.mode == "RGB" else strip.convert("RGB")).tobytes("raw", "RGBX")
        padded = np.frombuffer(packed, np.uint8).reshape(len(rows), -1, 4)
        cv2.cvtColor(padded, cv2.COLOR_RGBA2BGR, rows)
    return pixels


def _damaged(error: Exception) -> InvalidInput:
    # Decoders raise many kinds of error for a damaged file.
    cause = str(error).split(" (")[0]
    return InvalidInput("damaged_media", f"The picture is damaged or cut off: {cause}.")
