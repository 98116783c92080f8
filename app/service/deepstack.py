"""DeepStack's face operations in Limen's terms. A `userid` is a subject's `external_id`.

Its clients compare one score with thresholds of their own, which they set for another model. So
Limen decides, and reports any match at or above their usual threshold.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from app.errors import Conflict, InvalidInput, NotFound, Unavailable
from app.service import enrolment, identification, inspection
from app.service import galleries as gallery_service
from app.service import subjects as subject_service
from app.service.actor import LIMEN_ITSELF, Actor
from app.service.context import Limen
from app.service.schemas.galleries import NewGallery
from app.service.schemas.identification import DetectedFace, Media, SearchOptions
from app.service.uploads import Upload
from app.store import galleries, subjects
from app.store.galleries import GalleryRow

NOBODY = "unknown"
USUAL_THRESHOLD = 0.67
OPTIONS = SearchOptions.model_validate({"source": "deepstack"})
Prediction = dict[str, Any]


class DeepStack:
    def __init__(self, limen: Limen, actor: Actor, gallery: str) -> None:
        self._limen = limen
        self._actor = actor
        self._name = gallery

    def detect(self, image: Upload, min_confidence: float) -> list[Prediction]:
        found = inspection.detect(self._limen, [image], OPTIONS, paths=False)
        scored = [(face, _score(1 - face.quality)) for face in found.faces]
        return [
            {"confidence": score, **_corners(face, found.media)}
            for face, score in scored
            if score >= min_confidence
        ]

    def recognize(self, image: Upload, min_confidence: float) -> list[Prediction]:
        request = identification.SearchRequest(self._gallery().name, [image], OPTIONS)
        found = identification.identify(self._limen, self._actor, request)
        predictions = []
        for face in found.faces:
            who: Prediction = {"userid": NOBODY, "confidence": 0}
            if face.subject and face.thresholds and face.distance is not None:
                score = _score(face.distance / face.thresholds.distance)
                if score >= min_confidence:
                    who = {"userid": face.subject.external_id, "confidence": score}
            predictions.append(who | _corners(face, found.media))
        return predictions

    def register(self, userid: str, images: Sequence[Upload]) -> bool:
        """Adds to what the subject has. True if they are new."""
        if userid.casefold() == NOBODY:
            raise InvalidInput("reserved_userid", f"The userid {NOBODY!r} stands for a stranger.")
        is_new = self._subject_id(userid) is None
        request = enrolment.EnrolmentRequest(userid, images)
        enrolment.enrol(self._limen, self._actor, self._name, request)
        return is_new

    def similarity(self, a: Upload, b: Upload) -> float:
        gallery = gallery_service.get(self._limen, self._gallery().name)
        if gallery.thresholds is None or not gallery.thresholds.calibrated:
            raise Unavailable("no_threshold", "The gallery has no threshold to compare with now.")
        found = inspection.compare(
            self._limen, self._actor, [a], [b], gallery.descriptor, "average"
        )
        return _score(found.distance / gallery.thresholds.still.distance)

    def userids(self) -> Sequence[str]:
        gallery = self._gallery()
        with self._limen.database.read() as connection:
            return subjects.external_ids(connection, gallery.id)

    def delete(self, userid: str) -> None:
        if subject_id := self._subject_id(userid):
            with suppress(NotFound):
                subject_service.delete(self._limen, self._actor, self._name, subject_id)

    def _subject_id(self, userid: str) -> str | None:
        gallery = self._gallery()
        with self._limen.database.read() as connection:
            subject = subjects.with_external_id(connection, gallery.id, userid)
        return subject["id"] if subject else None

    def _gallery(self) -> GalleryRow:
        """Made at its first use, since these clients cannot make one."""
        with suppress(NotFound), self._limen.database.read() as connection:
            return galleries.named(connection, self._name)
        with suppress(Conflict):
            gallery_service.create(
                self._limen, LIMEN_ITSELF, NewGallery(name=self._name, descriptor=None)
            )
        return self._gallery()


def _score(share_of_threshold: float) -> float:
    """1 at no distance, and the usual threshold at Limen's."""
    return round(min(max(1 - (1 - USUAL_THRESHOLD) * share_of_threshold, 0), 1), 4)


def _corners(face: DetectedFace, media: Media) -> Prediction:
    box = face.box
    return {
        "x_min": max(box.x, 0),
        "y_min": max(box.y, 0),
        "x_max": min(box.x + box.width, media.width),
        "y_max": min(box.y + box.height, media.height),
    }
