"""Opens uploaded files by their content, whatever they are called."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO

import av
from av.container import InputContainer

from app.errors import InvalidInput, LimenError, UnsupportedMedia
from app.media.clip import Clip
from app.media.frame import Media
from app.media.image import Source, Stills, in_burst, upright_size
from app.media.info import MediaLimits

# Only demuxers that read the file itself: a playlist must not open other files or URLs.
# The audio ones are here so that the refusal can say "only audio".
_DEMUXERS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,h264,hevc,m4v,flv,asf,dhav,mpjpeg,ivf,ogg"
_OPEN_OPTIONS = {
    "format_whitelist": f"{_DEMUXERS},wav,mp3,aac,flac",
    "protocol_whitelist": "none",
}
_NOT_MEDIA = {
    b"%PDF": "a PDF",
    b"#EXTM3U": "a playlist",
    b"ffconcat": "a playlist",
    b"PK\x03\x04": "a ZIP archive",
}


@contextmanager
def open_media(
    sources: Sequence[Source], limits: MediaLimits, threads: int = 1, start_s: float = 0
) -> Iterator[Media]:
    """One picture, one clip, or a burst of pictures."""
    sizes = []
    for number, source in enumerate(sources):
        with in_burst(number, len(sources)):
            if size := upright_size(source, limits):
                sizes.append(size)
                continue
            with _open_container(source) as container:
                if len(sources) > 1:
                    raise InvalidInput(
                        "mixed_media", "Send one clip alone, or only pictures to make a burst."
                    )
                yield Clip(container, limits, threads, start_s)
                return
    yield Stills(sources, sizes)


@contextmanager
def _open_container(source: Source) -> Iterator[InputContainer]:
    with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as file:
        # Without a name to go by, FFmpeg judges by content alone.
        unnamed = _Unnamed(file)
        try:
            container = av.open(unnamed, "r", options=_OPEN_OPTIONS, metadata_errors="ignore")
        except (av.FFmpegError, OSError) as error:
            raise _refusal(file) from error
        with container:
            yield container


class _Unnamed:
    def __init__(self, file: BinaryIO) -> None:
        self.read, self.seek, self.tell = file.read, file.seek, file.tell


def _refusal(file: BinaryIO) -> LimenError:
    file.seek(0)
    head = file.read(16)
    if not head:
        return InvalidInput("empty_file", "The file is empty.")
    if head[4:8] == b"ftyp":
        return InvalidInput(
            "damaged_media", "The file is cut off before its index, so no frame can be read."
        )
    kind = next((f"{name}, " for magic, name in _NOT_MEDIA.items() if head.startswith(magic)), "")
    return UnsupportedMedia(
        "unsupported_media",
        f"The file is {kind}not a picture or a clip in a format that Limen reads "
        "(such as JPEG, PNG, HEIC, MP4 or MKV).",
    )
