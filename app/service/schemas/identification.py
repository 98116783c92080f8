from datetime import datetime
from typing import Self

from pydantic import Field

from app.faces.observed import ObservedFace, Reason
from app.matching.scoring import Decision, Method, SetMethod, Weighting
from app.media.info import MediaKind
from app.options import DetectorName, FrameSelection, Options
from app.service.schemas.common import FaceBox, Input, Moment, Output, SubjectRef, Text

KEPT = ("match", "possible")
"""The decisions that make a sighting."""


class FrameOptions(Input):
    frame_selection: FrameSelection = "quality"
    """How the frames of a track are picked."""
    max_frames: int = Field(Options.max_frames, ge=1, le=64)
    """The most frames used of each track."""
    min_face_px: int | None = Field(None, ge=10, le=4096)
    """Smaller faces are left out."""

    def pipeline_options(self) -> Options:
        return Options(self.frame_selection, self.max_frames, self.min_face_px)


class SearchOptions(FrameOptions):
    method: Method | None = None
    """By default, the best one for the gallery's descriptor."""
    weighting: Weighting = "combined"
    """How `knn` weighs a track's frames."""
    top_k: int = Field(3, ge=1, le=100)
    """How many candidates to list."""
    paths: bool = False
    """Give each track's box at every time at which it was seen."""
    source: Text | None = Field(None, examples=["front-door"])
    """The camera or system that the media comes from."""
    captured_at: Moment | None = None
    """When the media starts. By default, now."""
    reference: Text | None = None
    """Your own id for this piece of media."""
    announce: bool = True
    """False for a trial: it is recorded, but makes no event, so no webhook or MQTT message."""


class Media(Output):
    kind: MediaKind
    width: int = Field(examples=[800])
    height: int = Field(examples=[600])
    duration_s: float | None
    complete: bool
    """False where part of a recording could not be decoded."""


class PathPoint(Output):
    time_s: float
    box: FaceBox


class Track(Output):
    start_s: float
    end_s: float
    frames_used: int
    path: list[PathPoint] | None
    """Only with `paths`."""


class DetectedFace(Output):
    reason: Reason | None
    """Why the face cannot be judged."""
    quality: float = Field(examples=[0.8])
    box: FaceBox
    time_s: float
    """Of the best view, which `box` also describes."""
    track: Track

    @classmethod
    def of(cls, face: ObservedFace, *, paths: bool = False, **more: object) -> Self:
        path = (PathPoint(time_s=round(t, 3), box=FaceBox.of(box)) for t, box in face.path)
        track = Track(
            start_s=round(face.start_s, 3),
            end_s=round(face.end_s, 3),
            frames_used=len(face.views),
            path=list(path) if paths else None,
        )
        seen = {
            "reason": face.best.quality.reason,
            "quality": round(float(face.best.quality.score), 3),
            "box": FaceBox.of(face.best.box),
            "time_s": round(face.best.time_s, 3),
            "track": track,
        }
        return cls.model_validate(seen | more)


class Thresholds(Output):
    """A `match` has a distance of at most, and a confidence of at least, these."""

    distance: float = Field(examples=[0.7])
    confidence: float = Field(examples=[0.6])


class Candidate(Output):
    subject: SubjectRef
    distance: float = Field(examples=[0.61])
    confidence: float = Field(examples=[0.93])


class Face(DetectedFace):
    id: str
    """Also the id of its sighting."""
    decision: Decision
    reason: str | None  # type: ignore[assignment]
    """For `unusable`: too_small, too_dark, overexposed, blurred or turned_away."""
    subject: SubjectRef | None
    """Set for `match` alone."""
    distance: float | None = Field(examples=[0.61])
    raw_distance: float | None = Field(examples=[0.74])
    confidence: float | None = Field(examples=[0.93])
    thresholds: Thresholds | None
    candidates: list[Candidate]
    """The nearest subjects, best first, whatever the decision. Never a reason to name anyone."""

    @property
    def about(self) -> str | None:
        """The id of the subject whom a `match` or a `possible` concerns."""
        if self.decision not in KEPT:
            return None
        return (self.subject or self.candidates[0].subject).id

    def nameless(self) -> Self:
        """As it is stored, so that erasing a subject need not look for it."""
        copy = self.model_copy(deep=True)
        for subject in copy.subjects():
            subject.drop_names()
        return copy

    def subjects(self) -> list[SubjectRef]:
        return list(filter(None, [self.subject, *(one.subject for one in self.candidates)]))


class Search(Output):
    """The options in force."""

    id: str
    """Also the id of its entry in the audit log."""
    gallery: str = Field(examples=["staff"])
    descriptor: str = Field(examples=["neural"])
    method: Method
    weighting: Weighting
    frame_selection: FrameSelection
    max_frames: int
    min_face_px: int | None
    top_k: int
    source: str | None
    captured_at: datetime | None
    reference: str | None
    announce: bool = True
    media: Media


class Identification(Search):
    faces: list[Face]
    """One for each face in a still, and for each track in a clip."""


class Verification(Search):
    verified: bool
    face: Face


class Detection(Output):
    detector: DetectorName
    media: Media
    faces: list[DetectedFace]


class Comparison(Output):
    descriptor: str
    method: SetMethod
    distance: float
    """Normalised by the cohort; smaller is more alike."""
    raw_distance: float
