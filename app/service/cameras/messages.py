"""What the supervisor and its watcher processes tell each other. A session is one connection."""

from dataclasses import dataclass

from app.faces.observed import ObservedFace
from app.media.info import MediaInfo
from app.options import Options, Recipe


@dataclass(frozen=True)
class Task:
    url: str
    recipe: Recipe
    options: Options


@dataclass(frozen=True)
class Stop:
    pass


@dataclass(frozen=True)
class SendPicture:
    pass


Command = Task | Stop | SendPicture


@dataclass(frozen=True)
class Look:
    face: ObservedFace
    media: MediaInfo
    started_at: float
    """The Unix time at which the session's `time_s` was 0."""


@dataclass(frozen=True)
class Pulse:
    media: MediaInfo
    fps: float
    searched_fps: float


@dataclass(frozen=True)
class Picture:
    jpeg: bytes


@dataclass(frozen=True)
class Ended:
    code: str
    detail: str


Report = Look | Pulse | Picture | Ended
