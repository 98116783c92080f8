"""What the pipeline is asked to do, and what it answers. Cheap to import."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from app.faces.box import Box
from app.media.info import MediaInfo

if TYPE_CHECKING:
    from app.faces.observed import ObservedFace

DetectorName = Literal["haar", "yunet"]
FrameSelection = Literal["quality", "even", "random"]


@dataclass(frozen=True)
class Recipe:
    """How features are made. Features of different recipes are never compared."""

    detector: DetectorName
    descriptor: str | None
    """None only detects."""
    augment: bool = False
    """Also describe slightly rotated and rescaled copies; for enrolment."""


@dataclass(frozen=True)
class Options:
    frame_selection: FrameSelection = "quality"
    max_frames: int = 8
    min_face_px: int | None = None
    """Smaller faces are left out. None finds all from 40 px, and smaller ones where it is cheap."""
    zone: Box | None = None
    """Only faces whose centre lies inside count. In fractions of the picture."""
    crops: Literal["none", "best", "all"] = "best"
    early_looks: bool = False
    """Report tracks while they go on, as a live camera needs."""


@dataclass(frozen=True)
class Progress:
    time_s: float
    """How far the media has been read."""
    settled_s: float
    """Every track that starts before this time has been reported."""


@dataclass(frozen=True)
class Observation:
    media: MediaInfo
    faces: "list[ObservedFace]"
