"""What is known about a piece of media, and how large it may be."""

from dataclasses import dataclass
from typing import Literal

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
