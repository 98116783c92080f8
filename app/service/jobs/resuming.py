"""Reads a clip from its middle, with the times that a read from its start gives. For workers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from app.media.files import open_media
from app.media.frame import Frame, Media
from app.media.info import MediaInfo, MediaLimits


@contextmanager
def open_from(
    files: Sequence[Path | bytes], limits: MediaLimits, start_s: float, beat: Callable[[], None]
) -> Iterator[Media]:
    seeks = not start_s or _has_one_clock(files[0])
    with open_media(files, limits, start_s=start_s if seeks else 0) as media:
        yield media if seeks else _Skipping(media, start_s, beat)


def _has_one_clock(file: Path | bytes) -> bool:
    """MP4 or Matroska. Raw streams have no clock, and joined MPEG streams set theirs back."""
    if isinstance(file, Path):
        with file.open("rb") as opened:
            file = opened.read(8)
    return file[4:8] == b"ftyp" or file.startswith(b"\x1a\x45\xdf\xa3")


class _Skipping:
    def __init__(self, media: Media, start_s: float, beat: Callable[[], None]) -> None:
        self._media, self._start_s, self._beat = media, start_s, beat

    @property
    def info(self) -> MediaInfo:
        return self._media.info

    def frames(self) -> Iterator[Frame]:
        for frame in self._media.frames():
            if frame.time_s >= self._start_s:
                yield frame
            else:
                self._beat()
