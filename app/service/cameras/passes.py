"""Turns the repeated looks at one camera's tracks into one event for each pass.

A name goes out at the first look that earns it. Any other decision waits until the track has
ended or has lasted, since a face that is still far away may yet be recognised.
"""

from collections.abc import Callable
from dataclasses import dataclass

from app.matching.decision import lost_claims
from app.service.cameras.messages import Look
from app.service.schemas.identification import Face

PATIENCE_S = 3
LEAST_FRAMES = 3
"""Fewer are mostly a scrap of somebody's track, and no reason to report a stranger."""
RIVALS_KEPT_S = 300
"""An ended track may yet prove to have been in view with one that goes on."""


@dataclass
class Track:
    look: Look
    """The latest."""
    face: Face
    """The decision in force, which may come from an earlier look."""
    crop_from: Look
    id: str
    told: tuple[str, str | None] | None = None
    """The decision last announced, and whom it was about."""
    revision: int = 0

    @property
    def named(self) -> str | None:
        return self.face.subject.id if self.face.subject else None

    @property
    def may_go_unnamed(self) -> bool:
        """Whether it is time to announce `possible` or `unknown`."""
        face = self.look.face
        if self.told:
            return face.ended or self.told[0] == "match"
        lasted = face.ended or face.end_s - face.start_s >= PATIENCE_S
        return lasted and len(face.views) >= LEAST_FRAMES

    @property
    def first_seen(self) -> float:
        return self.look.started_at + self.look.face.start_s

    @property
    def last_seen(self) -> float:
        return self.look.started_at + self.look.face.end_s


@dataclass
class _Pass:
    face_id: str
    """Of the event that announced it."""
    last_seen: float


Announce = Callable[[Face, Look, int], None]
"""Takes the revision too. If it raises, the next look tries again."""


class Passes:
    def __init__(self, cooldown_s: float) -> None:
        self.cooldown_s = cooldown_s
        self._tracks: dict[int, Track] = {}
        self._passes: dict[str, _Pass] = {}

    def remember(self, subject_id: str, face_id: str, seen: float) -> None:
        """A pass that was announced before this process took the camera."""
        self._passes[subject_id] = _Pass(face_id, seen)

    def end_session(self, now: float) -> None:
        """Track numbers and times start again with the next one."""
        for track in self._tracks.values():
            if not track.look.face.ended and (ongoing := self._passes.get(track.named or "")):
                ongoing.last_seen = now
        self._tracks.clear()

    def miss(self, look: Look) -> None:
        """For a look that could not be judged. A track that never ended would prolong its pass."""
        if track := self._tracks.get(look.face.number):
            track.look = look

    def see(self, look: Look, face: Face, announce: Announce) -> None:
        track = self._tracks.setdefault(look.face.number, Track(look, face, look, face.id))
        before = track.named
        track.look = look
        # A look that merely falls short of a name already earned does not take it back.
        if not (before and face.decision == "possible" and face.about == before):
            track.face, track.crop_from = face, look
        if before and track.named != before:
            self._give_up_pass(track, before)
        if not track.named:
            self._tell(track, track.face, announce)
        for subject_id in filter(None, dict.fromkeys((track.named, before))):
            self._settle(subject_id, announce)
        self._forget(track.last_seen)

    def _settle(self, subject_id: str, announce: Announce) -> None:
        """Of the tracks that claim a subject, two that were in view together cannot both win."""
        rivals = [track for track in self._tracks.values() if track.named == subject_id]
        lost = lost_claims([(subject_id, t.face.distance, t.look.face.path) for t in rivals])
        winners = []
        for place, track in enumerate(rivals):
            if place in lost:
                self._give_up_pass(track, subject_id)
                doubted = track.face.model_copy(update={"decision": "possible", "subject": None})
                self._tell(track, doubted, announce)
            else:
                winners.append(track)
        for track in winners:
            self._name(track, subject_id, winners, announce)

    def _give_up_pass(self, track: Track, subject_id: str) -> None:
        if (ongoing := self._passes.get(subject_id)) and ongoing.face_id == track.id:
            del self._passes[subject_id]

    def _name(
        self, track: Track, subject_id: str, winners: list[Track], announce: Announce
    ) -> None:
        ongoing = self._passes.get(subject_id)
        if ongoing and track.revision == 0:
            still_there = any(
                not other.look.face.ended and other.first_seen < track.first_seen
                for other in winners
            )
            if still_there or track.first_seen - ongoing.last_seen <= self.cooldown_s:
                ongoing.last_seen = max(ongoing.last_seen, track.last_seen)
                return
        news = track.told != ("match", subject_id)
        self._tell(track, track.face, announce)
        if news or not ongoing:
            self._passes[subject_id] = ongoing = _Pass(track.id, track.last_seen)
        ongoing.last_seen = max(ongoing.last_seen, track.last_seen)

    def _tell(self, track: Track, face: Face, announce: Announce) -> None:
        decision = face.decision, face.about
        if decision == track.told:
            return
        if face.decision != "match" and not track.may_go_unnamed:
            return
        own_copy = face.model_copy(update={"id": track.id}, deep=True)
        announce(own_copy, track.crop_from, track.revision + 1)
        track.told, track.revision = decision, track.revision + 1

    def _forget(self, now: float) -> None:
        self._tracks = {
            number: track
            for number, track in self._tracks.items()
            if not track.look.face.ended or (track.named and now - track.last_seen < RIVALS_KEPT_S)
        }
        claimed = {track.named for track in self._tracks.values()}
        self._passes = {
            subject_id: one
            for subject_id, one in self._passes.items()
            if subject_id in claimed or now - one.last_seen < self.cooldown_s + RIVALS_KEPT_S
        }
