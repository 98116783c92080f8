from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from app.addresses import check_url
from app.service.schemas.common import Changes, GalleryName, Input, Output, Text

STREAM_SCHEMES = ("rtsp", "rtsps", "http", "https")
_ROUNDING = 1e-3

StreamUrl = Annotated[
    str, Field(max_length=1000), AfterValidator(lambda url: check_url(url, STREAM_SCHEMES))
]
FaceSize = Annotated[int, Field(ge=10, le=4096)]
Cooldown = Annotated[float, Field(ge=0, le=3600)]
CameraState = Literal["disabled", "waiting", "connecting", "live", "reconnecting"]


class Zone(Input):
    """In fractions of the picture, from its top left. A face counts if its centre is inside."""

    x: float = Field(ge=0, lt=1, examples=[0.25])
    y: float = Field(ge=0, lt=1, examples=[0])
    width: float = Field(gt=0, le=1, examples=[0.5])
    height: float = Field(gt=0, le=1, examples=[1])

    @model_validator(mode="after")
    def _inside(self) -> Self:
        if max(self.x + self.width, self.y + self.height) > 1 + _ROUNDING:
            raise ValueError("must lie inside the picture: x + width and y + height are at most 1")
        return self


class NewCamera(Input):
    name: Text = Field(examples=["front-door"])
    """Unique. It is the `source` of the camera's sightings and events."""
    url: StreamUrl
    """RTSP (`rtsp://`, `rtsps://`) or MJPEG (`http://`, `https://`), with any user and password."""
    gallery: GalleryName
    zone: Zone | None = None
    min_face_px: FaceSize | None = None
    """Smaller faces are left out. A higher value makes the search cheaper."""
    cooldown_s: Cooldown = 30
    """A subject who is seen again within this time is on the same pass."""
    enabled: bool = True


class CameraChanges(Changes):
    name: Text | None = None
    url: StreamUrl | None = None
    """Sending back the masked URL of a reply changes nothing."""
    gallery: GalleryName | None = None
    zone: Zone | None = None
    min_face_px: FaceSize | None = None
    cooldown_s: Cooldown | None = None
    enabled: bool | None = None


class CameraError(Output):
    code: str = Field(examples=["camera_unreachable"])
    detail: str
    at: datetime


class CameraStatus(Output):
    state: CameraState = "waiting"
    """`waiting` is for a process to take the camera."""
    fps: float = 0
    """Frames that arrive each second."""
    searched_fps: float = 0
    """Frames searched each second: about 7.5 at most, and fewer when the machine is overloaded."""
    width: int | None = None
    height: int | None = None
    last_error: CameraError | None = None
    """It stays after the camera has recovered."""


class Camera(Output):
    id: str
    name: str = Field(examples=["front-door"])
    url: str = Field(examples=["rtsp://viewer:***@camera.example/stream"])
    """With passwords and the query masked."""
    gallery: str = Field(examples=["staff"])
    zone: Zone | None
    min_face_px: int | None
    cooldown_s: float
    enabled: bool
    status: CameraStatus
    created_at: datetime
