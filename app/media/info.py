"""What is known about a piece of media, and how large it may be."""

from dataclasses import dataclass
from typing import Literal

from app.errors import TooLarge

MediaKind = Literal["image", "burst", "video"]


@dataclass(frozen=True)
class MediaInfo:
    kind: MediaKind
    width: int
    """Of the upright picture with square pixels, as is `height`."""
    height: int
    duration_s: float | None = None
    complete: bool = True
    """False where part of a recording could not be decoded."""


@dataclass(frozen=True)
class MediaLimits:
    max_pixels: int = 120_000_000
    max_clip_s: float = 900
    max_faces_per_frame: int = 200

    def check_pixels(self, width: int, height: int) -> None:
        if width * height > self.max_pixels:
            raise TooLarge(
                "too_many_pixels",
                f"The picture is {width} x {height}; the limit is {self.max_pixels:,} pixels.",
            )

    def check_duration(self, duration_s: float) -> None:
        if duration_s > self.max_clip_s:
            raise TooLarge(
                "clip_too_long", f"The clip is longer than the limit of {self.max_clip_s:g} s."
            )

    def check_faces(self, count: int) -> None:
        if count > self.max_faces_per_frame:
            raise TooLarge(
                "too_many_faces",
                f"A picture has {count} faces; the limit is {self.max_faces_per_frame}.",
            )
