"""The index and the thresholds, on seeded vectors."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.catalog import FITTED, Catalog
from app.evaluation.gallery import matcher_for
from app.faces.box import Box
from app.faces.observed import ObservedFace, Quality, View
from app.matching.calibration import Rate
from app.matching.index import Index
from app.matching.rates import Strangers, Tail, read_tables
from app.matching.scoring import Scoring
from app.matching.space import Space
from app.matching.template import Sample, Template, build_template
from app.matching.thresholds import Policy

SPACE = Space("test", "1", 256, "cosine", tables=read_tables(FITTED / "rates-neural-yunet.json"))
SPACE = replace(SPACE, cohort=np.load(FITTED / "cohort-neural.npy").astype(np.float32))


def vectors(count, seed=0, around=0.0, dimension=256):
    rows = np.random.default_rng(seed).normal(size=(count, dimension)) / dimension**0.5 + around
    return SPACE.onto(rows.astype(np.float32))


def templates(rows):
    return [Template(row[None], 1, 0.9) for row in rows]


def face(rows, quality=0.9):
    box = Box(0, 0, 9, 9)
    return ObservedFace(0, [View(0, box, Quality(quality), row[None]) for row in rows], [(0, box)])


def threshold(rows, rate=0.003, probe=None):
    matcher = matcher_for(SPACE, templates(rows), Policy(rate))
    return matcher.search(probe or face(rows[:1]), Scoring()).thresholds.distance


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["add", "add", "remove", "compact"]), max_size=25))
def test_the_index_shortlists_exactly_the_nearest_live_templates(steps):
    rows, index, live, added = vectors(300), Index(SPACE), [], 0
    for step in steps:
        if step == "add":
            index.add(range(added, added + 12), templates(rows[added : added + 12]))
            live, added = [*live, *range(added, added + 12)], added + 12
        elif step == "remove":
            index.remove(live[::2])
            live = live[1::2]
        else:
            index.compact()
        nearest = sorted(live, key=lambda id_: -rows[id_] @ rows[0])[:5]
        assert (len(index), set(index.shortlist(rows[:1], 5))) == (len(live), set(nearest))


@pytest.mark.parametrize("descriptor", ["neural", "mrh"])
def test_a_large_index_still_finds_and_forgets(tmp_path, descriptor):
    if descriptor == "neural":
        space, rows = SPACE, vectors(20_000)
    else:
        space, rows = Catalog(tmp_path).space("mrh", "haar"), vectors(600, dimension=9216) ** 2
    index = Index(space)
    index.add(range(len(rows) - 50), templates(rows[:-50]))
    index.add(range(len(rows) - 50, len(rows)), templates(rows[-50:]))
    index.remove(range(0, len(rows), 2))
    index.compact()
    for id_ in [*range(10), *range(len(rows) - 10, len(rows))]:
        probe = space.mean(rows[[id_, id_, (id_ + 100) % len(rows) // 2 * 2]])
        assert (id_ in index.shortlist(probe[None], 8)) == (id_ % 2 == 1)


@pytest.mark.parametrize("count", [1, 3, 40])
def test_a_template_survives_storage(count):
    template = build_template(SPACE, [Sample(row[None], 0.7) for row in vectors(count)])
    stored = Template.from_bytes(template.to_bytes())
    assert np.array_equal(stored.vectors, template.vectors)
    assert (stored.samples, stored.quality) == (count, template.quality)
    assert len(stored.exemplars) == {1: 1, 3: 3, 40: 14}[count]
    assert (stored.mixture is not None) == (count == 40)
    assert stored.to_bytes() == template.to_bytes()


def test_thresholds_tighten_with_size_rate_poor_quality_and_averaging():
    rows = vectors(2000)
    by_size = [threshold(rows[:size]) for size in (1, 5, 10, 50, 300, 2000)]
    assert by_size == sorted(by_size, reverse=True)
    assert by_size[0] > by_size[-1] + 0.1
    assert threshold(rows, 0.0003) < threshold(rows) < threshold(rows, 0.03)
    assert threshold(rows[:5], probe=face(rows[:4])) < threshold(rows[:5])

    poor = matcher_for(SPACE, [Template(row[None], 1, 0.5) for row in rows], Policy())
    assert poor.search(face(rows[:1], 0.5), Scoring()).thresholds.distance < by_size[-1]
    assert poor.search(face(rows[:1], 0.9), Scoring()).thresholds.distance == by_size[-1]


def test_look_alike_subjects_tighten_the_threshold_and_keep_their_strangers_out():
    crowd = vectors(450, around=vectors(1, seed=1) * 1.1)
    matcher = matcher_for(SPACE, templates(crowd[:50]), Policy())
    verdicts = [matcher.search(face(row[None]), Scoring()) for row in crowd[50:]]
    assert matcher.thresholds_in_force().rests_on == "the gallery's subjects"
    assert np.mean([each.distance < threshold(vectors(50)) for each in verdicts]) > 0.5
    assert sum(each.decision == "match" for each in verdicts) <= 2


@pytest.mark.parametrize(("quality", "decision"), [(0.9, "possible"), (0.4, "unknown")])
def test_a_near_miss_goes_to_review_only_if_a_person_could_judge_it(quality, decision):
    subject, other = vectors(2)
    matcher = matcher_for(SPACE, templates(subject[None]), Policy())
    between = (SPACE.onto(subject * share + other)[None] for share in np.linspace(0, 1, 50))
    near = next(r for r in between if matcher.search(face(r), Scoring()).decision == "possible")
    assert matcher.search(face(near, quality), Scoring()).decision == decision


def test_one_person_enrolled_twice_does_not_tighten_the_threshold():
    rows = vectors(12)
    assert threshold(np.vstack([rows[:11], rows[:1]])) == threshold(rows)


def test_thresholds_do_not_depend_on_the_order_of_changes():
    rows = vectors(700, around=vectors(1, seed=1))
    grown = matcher_for(SPACE, templates(rows), Policy())
    grown.thresholds_in_force()
    grown.index.remove(range(400, 700))
    fresh = matcher_for(SPACE, templates(rows[:400]), Policy())
    assert grown.thresholds_in_force() == fresh.thresholds_in_force()


def test_a_normal_tail_gives_normal_quantiles():
    tail = Tail((0.5, 0.15866, 0.02275), (0, 1, 2))
    assert Strangers("", 1, 0.1).distance_at(tail, 0.0135, 10) == pytest.approx(0.7, abs=1e-4)


def test_wilson_intervals():
    rate = Rate.of([True] + [False] * 23)
    assert (rate.low, rate.high) == pytest.approx((0.0074, 0.2024), abs=1e-4)
    assert Rate.of([]) is None
