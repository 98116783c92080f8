"""Records a search: its audit entry, its sightings and its events, in one transaction."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection

from app.faces.box import Box
from app.faces.observed import Crop, ObservedFace
from app.service.actor import Actor
from app.service.context import Limen
from app.service.schemas.identification import KEPT, Face, Search
from app.store import events, galleries, sightings, subjects
from app.store.galleries import GalleryRow
from app.store.schema import new_id, now

OUTCOMES = ("match", "possible", "unknown", "unusable")
"""A search's outcome is the first of these that any face has."""


@dataclass(frozen=True)
class JudgedFace:
    face: Face
    crop: Crop | None
    path: Sequence[tuple[float, Box]]

    @classmethod
    def of(cls, face: Face, seen: ObservedFace) -> "JudgedFace":
        """Without the features, of which a long clip has many."""
        return cls(face, seen.best.crop, seen.path)


@dataclass(frozen=True)
class LivePass:
    camera_id: str
    revision: int
    """Above 1 for a correction."""


def record_identification(
    limen: Limen,
    connection: Connection,
    actor: Actor,
    gallery: GalleryRow,
    search: Search,
    judged: Sequence[JudgedFace],
    input_sha256: str | None,
    action: str = "identify",
    live: LivePass | None = None,
) -> None:
    """Call it in a write transaction, and tell nobody the result until that commits."""
    galleries.hold(connection, gallery.id)
    faces = [one.face for one in judged]
    refresh_names(connection, [face for face in faces if face.decision in KEPT])
    decisions = {face.decision for face in faces}
    actor.log(
        connection,
        action,
        gallery,
        entry_id=search.id,
        subject_ids=[face.about for face in faces if face.about],
        outcome=next((outcome for outcome in OUTCOMES if outcome in decisions), "no_face"),
        input_sha256=input_sha256,
        method=search.method,
        max_false_match_rate=gallery.max_false_match_rate,
        source=search.source,
        faces=[_logged(face) for face in faces],
    )
    moment = now()
    for one in judged:
        limen.metrics.faces.labels(one.face.decision).inc()
        if one.face.decision in KEPT:
            _keep(limen, connection, gallery, search, one, moment)
    told = [face for face in faces if search.announce and face.decision != "unusable"]
    events.insert(connection, [_event(gallery, search, face, moment, live) for face in told])


def refresh_names(connection: Connection, faces: Sequence[Face]) -> None:
    """Give each subject its present name, and leave out any that was erased since the search."""
    present = subjects.hold(connection, {c.subject.id for f in faces for c in f.candidates})
    for face in faces:
        if face.about and face.about not in present:
            face.decision, face.subject = "unknown", None
        face.candidates = [c for c in face.candidates if c.subject.id in present]
        for subject in face.subjects():
            subject.name = present[subject.id]["name"]
            subject.external_id = present[subject.id]["external_id"]


def _logged(face: Face) -> dict[str, object]:
    facts = face.model_dump(include={"id", "decision", "distance", "confidence", "thresholds"})
    return facts | {"subject_id": face.about}


def _seen_at(search: Search, face: Face, moment: datetime) -> datetime:
    start = search.captured_at
    return start + timedelta(seconds=face.time_s) if start else moment


def _event(
    gallery: GalleryRow, search: Search, face: Face, moment: datetime, live: LivePass | None
) -> dict[str, object]:
    facts = face.model_dump(include={"distance", "confidence", "quality", "box", "time_s"}) | {
        "revision": live.revision if live else 1,
        "reference": search.reference,
        "identification_id": search.id,
        "seen_at": _seen_at(search, face, moment).isoformat(),
    }
    return {
        "id": new_id(),
        "face_id": face.id,
        "gallery_id": gallery.id,
        "subject_id": face.about,
        "camera_id": live.camera_id if live else None,
        "decision": face.decision,
        "source": search.source,
        "created_at": moment,
        "facts": facts,
    }


def _keep(
    limen: Limen,
    connection: Connection,
    gallery: GalleryRow,
    search: Search,
    judged: JudgedFace,
    moment: datetime,
) -> None:
    face = judged.face
    assert judged.crop is not None
    evidence = face.model_dump(include={"distance", "confidence", "thresholds", "box", "time_s"})
    evidence["track"] = face.track.model_dump(exclude={"path"}) | {"path": None}
    values = {
        "id": face.id,
        "gallery_id": gallery.id,
        "subject_id": face.about,
        "identification_id": search.id,
        "decision": face.decision,
        "source": search.source,
        "reference": search.reference,
        "seen_at": _seen_at(search, face, moment),
        "created_at": moment,
        "evidence": evidence,
        "quality": face.quality,
    }
    doubt = timedelta(hours=limen.settings.possible_crop_hours)
    expiry = moment + doubt if face.decision == "possible" else None
    sightings.insert(connection, values, judged.crop, expiry)
