"""Picks the one face that a request is about."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.errors import InvalidInput
from app.faces.box import Box
from app.faces.observed import ObservedFace
from app.service.schemas.common import FaceBox
from app.service.schemas.subjects import FaceChoice

NEAR_IN_TIME_S = 0.5
BACKGROUND_SIZE = 0.5
"""An unusable face under this share of the largest face's size is taken for background."""


@dataclass(frozen=True)
class Pick:
    box: Box | None = None
    time_s: float | None = None

    @property
    def given(self) -> bool:
        return self.box is not None or self.time_s is not None


def one_face(faces: Sequence[ObservedFace], pick: Pick | None = None) -> ObservedFace:
    if not faces:
        raise InvalidInput("no_face", "No face was found.")
    pick = pick or Pick()
    fits = [(fit, face) for face in faces if (fit := _fit(face, pick)) > 0]
    if not fits:
        raise InvalidInput(
            "no_face_there", "No face was found at that `box` and `time_s`.", faces=_choices(faces)
        )
    if pick.box is not None:
        # A box drawn round two people picks neither.
        best = max(fit for fit, _ in fits)
        fits = [(fit, face) for fit, face in fits if fit > 0.7 * best]
    largest = max(face.best.box.size for _, face in fits)
    left = [f for _, f in fits if f.usable or f.best.box.size >= BACKGROUND_SIZE * largest]
    if len(left) > 1:
        raise InvalidInput(
            "several_faces",
            f"{len(left)} faces were found. Pick one with `box`, and in a clip with `time_s`.",
            faces=_choices(left),
        )
    return left[0]


def one_usable_face(faces: Sequence[ObservedFace], pick: Pick | None = None) -> ObservedFace:
    face = one_face(faces, pick)
    if reason := face.best.quality.reason:
        raise InvalidInput(
            "unusable_face",
            f"The face cannot be used: it is {reason.replace('_', ' ')}.",
            faces=_choices([face]),
        )
    return face


def _fit(face: ObservedFace, pick: Pick) -> float:
    """How well the face answers to the pick, from 0 to 1."""
    path, time_s = face.path, pick.time_s
    if time_s is not None:
        if not face.start_s - NEAR_IN_TIME_S <= time_s <= face.end_s + NEAR_IN_TIME_S:
            return 0
        path = [min(path, key=lambda point: abs(point[0] - time_s))]
    if pick.box is None:
        return 1
    return max(
        (box.overlap(pick.box) for _, box in path if pick.box.contains(*box.centre)), default=0
    )


def _choices(faces: Sequence[ObservedFace]) -> list[dict[str, object]]:
    return [
        FaceChoice(box=FaceBox.of(face.best.box), time_s=round(face.best.time_s, 3)).model_dump()
        for face in faces
    ]
