from datetime import datetime
from typing import Annotated

from pydantic import Field

from app.matching.calibration import CalibrationReport
from app.options import DetectorName
from app.service.schemas.common import Changes, GalleryName, Input, Output, Text
from app.service.schemas.identification import Thresholds

FalseMatchRate = Annotated[float, Field(ge=1e-6, le=0.2)]
ReviewCount = Annotated[int, Field(ge=1, le=2)]
Days = Annotated[int, Field(ge=1, le=36_500)]


class NewGallery(Input):
    name: GalleryName
    descriptor: Text | None = Field(None, examples=["mrh"])
    """By default `neural` where its models are installed, and `mrh` where not."""
    augment: bool = False
    """Also enrol slightly rotated and rescaled copies of each face."""
    max_false_match_rate: FalseMatchRate = 0.003
    """The share of strangers' faces or tracks that may end in `match`."""
    reviews_required: ReviewCount = 1
    """How many different keys must confirm a sighting."""
    sighting_retention_days: Days | None = None
    """By default, the service's setting."""


class GalleryChanges(Changes):
    descriptor: Text | None = Field(None, examples=["mrh"])
    """Rebuilds the templates from the stored crops, as does `augment`."""
    augment: bool | None = None
    max_false_match_rate: FalseMatchRate | None = None
    reviews_required: ReviewCount | None = None
    sighting_retention_days: Days | None = None


class Gallery(Output):
    name: str = Field(examples=["staff"])
    descriptor: str = Field(examples=["neural"])
    detector: DetectorName
    version: str
    """Of the model that made the templates."""
    augment: bool
    max_false_match_rate: float = Field(examples=[0.003])
    reviews_required: int
    sighting_retention_days: float
    subject_count: int
    revision: int
    """Rises with each change to the templates."""
    rebuilding_to: str | None
    """The descriptor that takes over once all templates are rebuilt."""
    calibration: CalibrationReport | None
    """The report of the last calibration on footage from the site."""
    created_at: datetime


class Gates(Thresholds):
    possible_distance: float
    """A face at most this far that is no `match` is a `possible`."""


class ThresholdsInForce(Output):
    """For the default method. Each face's reply has the thresholds that were used for it."""

    still: Gates
    """For a good still, against a subject with one sample."""
    clip: Gates
    """For a good clip, against a subject with several."""
    expected_miss_rate: float | None
    """The share of known people too far for `still`, measured on good photos. Cameras differ."""
    subjects: int
    rests_on: str
    calibrated: bool
    """False while an operator's own model gives no `match`."""
    note: str


class GalleryDetail(Gallery):
    thresholds: ThresholdsInForce | None
    """The thresholds in force and what they rest on. Null while the gallery cannot be searched."""


class ServiceInfo(Output):
    version: str
    detector: DetectorName
    default_descriptor: str
    gallery_descriptors: list[str]
    comparable_descriptors: list[str]
    limits: dict[str, float]
    retention: dict[str, float]
