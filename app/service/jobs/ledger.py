"""When the tracks of a long clip are recorded, and how each is recorded once across restarts.

Ended tracks wait until no track that overlaps them is open, so that they are judged together. A
checkpoint notes the time by which every ended track was recorded. A restart reads again from the
start of the oldest open track, and passes over those that it knows. Both the wait and the way back
are bounded, so a face that never leaves the picture holds nothing up.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

from app.faces.box import Box
from app.faces.observed import LONGEST_GAP_S, ObservedFace
from app.options import Progress

LONGEST_WAIT_S = 30
MOST_WAITING = 200
LONGEST_REWIND_S = 120
RUN_UP_S = 2
SLACK_S = 1
"""When a clip is read again from its middle, a track may end this much sooner or later."""


@dataclass(frozen=True)
class _Mark:
    """A track that was recorded."""

    start_s: float
    end_s: float
    last_box: Sequence[float]
    subject_id: str | None
    """Whom it was named as."""

    def is_of(self, face: ObservedFace) -> bool:
        if abs(face.end_s - self.end_s) > SLACK_S:
            return False
        time_s, box = min(face.path, key=lambda point: abs(point[0] - self.end_s))
        return abs(time_s - self.end_s) <= SLACK_S and Box(*self.last_box).contains(*box.centre)


class Ledger:
    def __init__(self, checkpoint: dict[str, Any] | None) -> None:
        saved = checkpoint or {}
        self.start_s: float = saved.get("start_s", 0)
        """Where reading begins."""
        self._resumed_s: float = saved.get("recorded_s", 0)
        self._marks = [_Mark(*mark) for mark in saved.get("marks", [])]
        self._earlier = list(self._marks)
        self.waiting: list[ObservedFace] = []

    def add(self, face: ObservedFace) -> None:
        """A track that has just ended."""
        if face.end_s < self._resumed_s - LONGEST_GAP_S - SLACK_S:
            return
        if mark := next((mark for mark in self._earlier if mark.is_of(face)), None):
            self._earlier.remove(mark)
        else:
            self.waiting.append(face)

    def may_save(self, progress: Progress) -> bool:
        if progress.time_s <= self._resumed_s + SLACK_S:
            return False
        ends = [face.end_s for face in self.waiting]
        return (
            progress.settled_s > max(ends, default=-1)
            or progress.time_s - min(ends) > LONGEST_WAIT_S
            or len(ends) >= MOST_WAITING
        )

    def named_elsewhere(self, face: ObservedFace, subject_id: str) -> bool:
        """Whether a face that was in view at the same time has been given this name already."""
        spans = [
            (mark.start_s, mark.end_s)
            for mark in self._marks
            if mark.subject_id == subject_id and mark.end_s >= face.start_s
        ]
        return any(start <= time_s <= end for start, end in spans for time_s, _ in face.path)

    def recorded(self, subject_ids: Sequence[str | None]) -> None:
        """The waiting tracks, and whom each was named as."""
        self._marks += [
            _Mark(face.start_s, face.end_s, astuple(face.path[-1][1]), subject_id)
            for face, subject_id in zip(self.waiting, subject_ids, strict=True)
        ]
        self.waiting = []

    def checkpoint(self, progress: Progress) -> dict[str, Any]:
        """Call it with nothing waiting."""
        recent_s = progress.time_s - LONGEST_GAP_S - 2 * SLACK_S
        self._marks = [
            mark
            for mark in self._marks
            if mark.end_s >= recent_s or (mark.subject_id and mark.end_s >= progress.settled_s)
        ]
        start_s = max(max(progress.settled_s, progress.time_s - LONGEST_REWIND_S) - RUN_UP_S, 0)
        marks = [astuple(mark) for mark in self._marks if mark.end_s >= min(start_s, recent_s)]
        return {"start_s": start_s, "recorded_s": progress.time_s, "marks": marks}
