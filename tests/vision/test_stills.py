"""Any ordinary picture file gives the same answer as a plain JPEG."""

import io
import struct
import wave
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image

from app.faces.box import Box
from app.media.files import open_media
from app.media.info import MediaLimits
from tests.corpus import shared_data
from tests.pictures import photo, scene

UNDO_ORIENTATION = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def ada(mode="RGB"):
    return Image.fromarray(scene("ada", 2)).convert(mode)


def deep(shift):
    return Image.fromarray(scene("ada", 2).astype(np.uint16) << shift)


FORMS = {
    "progressive": lambda: saved(ada(), "JPEG", progressive=True, quality=90),
    "cmyk": lambda: saved(ada("CMYK"), "JPEG", quality=90),
    "grey": lambda: saved(ada("L"), "JPEG", quality=90),
    "palette": lambda: saved(ada().quantize(), "PNG"),
    "alpha": lambda: saved(ada("RGBA"), "PNG"),
    "16-bit png": lambda: saved(deep(8), "PNG"),
    "12 bits of 16": lambda: saved(deep(4), "TIFF"),
    "16-bit pgm": lambda: saved(deep(8), "PPM"),
    "pgm": lambda: saved(ada("L"), "PPM"),
    **{k: lambda k=k: saved(ada(), k, quality=90) for k in ("WEBP", "AVIF", "BMP", "GIF")},
    "tiff": lambda: saved(ada(), "TIFF", compression="tiff_lzw"),
}


def assert_same_face(face, plain, scale=1):
    assert face["subject"]["external_id"] == "ada"
    assert Box(**face["box"]).scaled(1 / scale).overlap(Box(**plain["box"])) > 0.7


def test_every_form_of_a_photo_gives_the_same_face(either_api):
    gallery = either_api.new_gallery()
    either_api.enrol(gallery, "ada", photo("ada", 2), photo("ada", 0))
    [plain] = either_api.faces(gallery, photo("ada", 2))
    for form in FORMS.values():
        [face] = either_api.faces(gallery, ("wrong.mp4", form()))
        assert_same_face(face, plain)
    for kind in ("JPEG", "PNG", "WEBP", "TIFF"):
        for orientation, turn in UNDO_ORIENTATION.items():
            exif = Image.Exif()
            exif[ExifTags.Base.Orientation] = orientation
            quality = {} if kind == "TIFF" else {"quality": 95}
            [face] = either_api.faces(
                gallery, saved(ada().transpose(turn), kind, exif=exif, **quality)
            )
            assert_same_face(face, plain)


def test_a_48_megapixel_photo(neural_server):
    api = neural_server.api
    api.enrol(gallery := api.new_gallery(), "ada", photo("ada", 0))
    [plain] = api.faces(gallery, photo("ada", 2))
    [face] = api.faces(gallery, saved(ada().resize((6480, 7560)), "JPEG"))
    assert_same_face(face, plain, scale=27)


@pytest.mark.parametrize("name", ["heif", "avif", "webp", "gif", "tif", "bmp", "png"])
def test_other_encoders_files_hold_the_same_picture(built_in, name):
    def pixels(suffix):
        with open_media([shared_data(f"formats/pillow/hopper.{suffix}")], MediaLimits()) as media:
            return next(media.frames()).pixels((0, 0, 128, 128), 0.25).astype(int)

    assert np.abs(pixels(name) - pixels("jpg")).mean() < 5


def huge_png():
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 60_000, 60_000, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT" + zlib.compress(b"0")) + chunk(b"IEND")


def sound():
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 8000, 0, "NONE", ""))
        writer.writeframes(bytes(16_000))
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: b"Dear Sir,\n" * 200, "not a picture or a clip"),
        (lambda: saved(ada(), "PDF"), "a PDF"),
        (sound, "only audio"),
        (lambda: b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nclip.ts\n", "a playlist"),
        (lambda: b"ffconcat version 1.0\nfile clip.ts\n", "a playlist"),
        (huge_png, "60000 x 60000"),
        (lambda: photo("ada", 0)[:3000], "cut off"),
    ],
)
def test_what_is_no_picture_is_refused_with_its_cause(api, gallery, content, cause):
    reply = api.upload(f"{gallery}/identify", ("list.m3u8", content()))
    assert 400 <= reply.status_code < 500
    assert cause in reply.json()["detail"]
