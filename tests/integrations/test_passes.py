"""Which of the looks at a camera's tracks become events."""

import numpy as np
import pytest

from app.faces.box import Box
from app.faces.observed import ObservedFace, Quality, View
from app.matching.scoring import Thresholds
from app.media.info import MediaInfo
from app.service.cameras.messages import Look
from app.service.cameras.passes import Passes
from app.service.schemas.identification import Face
from app.store.schema import new_id

BOX = Box(0, 0, 80, 80)
GATES = Thresholds(0.5, 0.6, 0.7)


class Door:
    def __init__(self, cooldown_s=30):
        self.passes = Passes(cooldown_s)
        self.events = []
        self._ids = []

    def look(self, track, start_s, end_s, says, *, ended=False, distance=0.3):
        """`says` is a name for a match, a name and a question mark for a possible, or None."""
        decision = "unknown" if says is None else "possible" if "?" in says else "match"
        nearest = dict.fromkeys(("id", "external_id", "name"), (says or "any").rstrip("?"))
        path = [(step / 10, BOX) for step in range(round(start_s * 10), round(end_s * 10) + 1)]
        views = [View(at, box, Quality(0.9), np.zeros((1, 1))) for at, box in path[:8]]
        seen = ObservedFace(track, views, path, ended)
        scores = {"distance": distance, "confidence": 0.9}
        face = Face.of(
            seen,
            **scores,
            id=new_id(),
            decision=decision,
            subject=nearest if decision == "match" else None,
            raw_distance=distance,
            thresholds=GATES,
            candidates=[{"subject": nearest, **scores}],
        )
        self.passes.see(Look(seen, MediaInfo("video", 800, 600), 1e9), face, self._note)

    def _note(self, face, _look, revision):
        """As (the how-manieth id, revision, name or decision)."""
        self._ids += [face.id] * (face.id not in self._ids)
        who = face.subject.name if face.subject else face.decision
        self.events.append((self._ids.index(face.id), revision, who))


@pytest.fixture
def door():
    return Door()


def test_a_name_goes_out_once_at_the_first_look_that_earns_it(door):
    door.look(0, 0, 0.5, None)
    door.look(0, 0, 1, "ada?")
    assert door.events == []
    door.look(0, 0, 2, "ada")
    assert door.events == [(0, 1, "ada")]
    door.look(0, 0, 4, "ada?")
    door.look(0, 0, 5, "ada", ended=True)
    assert door.events == [(0, 1, "ada")]


@pytest.mark.parametrize(
    ("later", "told"), [("bob", "bob"), ("bob?", "possible"), (None, "unknown")]
)
def test_a_change_of_mind_is_a_correction_and_ends_the_pass(door, later, told):
    door.look(0, 0, 1, "ada")
    door.look(0, 0, 2, later)
    door.look(1, 3, 4, "ada")
    assert door.events == [(0, 1, "ada"), (0, 2, told), (1, 1, "ada")]


def test_a_stranger_is_reported_on_leaving_or_lingering_and_a_scrap_is_not(door):
    door.look(0, 0, 0.1, None, ended=True)
    door.look(1, 0, 1, None, ended=True)
    door.look(2, 0, 4, None)
    assert door.events == [(0, 1, "unknown"), (1, 1, "unknown")]
    door.look(2, 0, 17, "ada")
    assert door.events[2:] == [(1, 2, "ada")]


def test_the_cooldown_runs_from_when_the_subject_was_last_seen(door):
    door.look(0, 0, 1, "ada")
    door.look(0, 0, 100, "ada", ended=True)
    door.look(1, 125, 126, "ada", ended=True)
    door.look(2, 150, 151, "ada", ended=True)
    assert door.events == [(0, 1, "ada")]
    door.look(3, 182, 183, "ada")
    assert door.events == [(0, 1, "ada"), (1, 1, "ada")]


def test_of_two_in_view_at_once_only_the_nearer_keeps_the_name(door):
    door.look(0, 0, 1, "ada", distance=0.4)
    door.look(1, 0, 1, "ada", distance=0.2)
    assert door.events == [(0, 1, "ada"), (0, 2, "possible"), (1, 1, "ada")]
    door.look(0, 0, 2, "ada", distance=0.4, ended=True)
    door.look(1, 0, 2, "ada", distance=0.2, ended=True)
    assert len(door.events) == 3


def test_a_double_who_came_and_went_between_two_looks_is_not_taken_for_the_same_pass(door):
    door.look(0, 0, 1, "ada", distance=0.2)
    door.look(1, 5, 6, "ada", distance=0.4, ended=True)
    door.look(0, 0, 9, "ada", distance=0.2, ended=True)
    assert door.events == [(0, 1, "ada"), (1, 1, "possible")]
