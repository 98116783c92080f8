"""Each track is recorded once, wherever a job is cut off."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from app.faces.box import Box
from app.faces.observed import LONGEST_GAP_S, ObservedFace
from app.options import Progress
from app.service.jobs import ledger as rules
from app.service.jobs.ledger import Ledger

LENGTH_S = 400


def track(number, start_s, end_s):
    box = Box(100 * number, 0, 50, 50)
    return ObservedFace(number, [], [(time_s, box) for time_s in range(start_s, end_s + 1)])


def read(spans, checkpoint, stop_s, recorded):
    """As the pipeline reports them, a frame a second. Gives the last checkpoint."""
    ledger = Ledger(checkpoint)
    first_s = int(ledger.start_s)
    ahead = {n: (max(a, first_s), b) for n, (a, b) in enumerate(spans) if b >= first_s}
    for time_s in range(first_s, stop_s):
        for number, (_, end_s) in list(ahead.items()):
            if time_s - end_s > LONGEST_GAP_S:
                ledger.add(track(number, *ahead.pop(number)))
        progress = Progress(time_s, min([time_s, *(start_s for start_s, _ in ahead.values())]))
        if ledger.may_save(progress):
            recorded += ledger.waiting
            ledger.recorded([None] * len(ledger.waiting))
            checkpoint = json.loads(json.dumps(ledger.checkpoint(progress)))
    return checkpoint


moments = st.integers(0, LENGTH_S)
lengths = st.integers(0, 8) | moments


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(moments, lengths), max_size=30), st.lists(moments, max_size=6))
def test_each_track_is_recorded_once_however_often_the_job_is_cut_off(appearances, kills):
    spans = [(start_s, min(start_s + length_s, LENGTH_S)) for start_s, length_s in appearances]
    recorded, checkpoint = [], None
    for stop_s in [*kills, LENGTH_S + 10]:
        checkpoint = read(spans, checkpoint, stop_s, recorded)
    assert sorted(face.number for face in recorded) == list(range(len(spans)))
    for face in recorded:
        start_s, end_s = spans[face.number]
        assert face.start_s == start_s or end_s - start_s > rules.LONGEST_REWIND_S - 5


def test_a_face_that_never_leaves_holds_up_neither_results_nor_checkpoints():
    recorded = []
    checkpoint = read([(0, 3600), (10, 12)], None, 3000, recorded)
    assert [face.number for face in recorded] == [1]
    assert checkpoint["start_s"] > 3000 - rules.LONGEST_REWIND_S - 5


def test_a_name_given_to_one_face_is_denied_to_another_beside_it_even_after_a_restart():
    ledger = Ledger(None)
    ledger.add(track(1, 10, 12))
    ledger.recorded(["ada"])
    resumed = Ledger(ledger.checkpoint(Progress(50, 0)))
    assert resumed.named_elsewhere(track(0, 0, 100), "ada")
    assert not resumed.named_elsewhere(track(0, 0, 100), "bob")
    assert not resumed.named_elsewhere(track(0, 13, 100), "ada")
