from math import exp

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from app.matching.fusion import Nobody, by_density, confidences, frame_weights
from app.matching.measuring import Distances
from app.matching.rates import FrameWeights
from app.matching.space import Space
from app.matching.template import LEAST_FOR_MIXTURE, Sample, build_template
from app.mixture import Mixture

WEIGHTS = FrameWeights(mu=1, sigma=0.5, rate=2)
WEIGHTINGS = ("uniform", "dtm", "dt2nd", "combined")


def to_people(*frames):
    """With one exemplar for each person."""
    values = np.array(frames, np.float32)
    return Distances(values, values, values.mean(axis=0))


def test_the_four_frame_weights():
    frames = to_people([0.5, 1.5, 9], [2.25, 9, 2]).by_frame
    dtm, dt2nd = exp(-2), (1 - exp(-0.5)) / (1 - exp(-2))
    for weighting, second in zip(WEIGHTINGS, (1, dtm, dt2nd, dtm * dt2nd), strict=True):
        assert frame_weights(frames, WEIGHTS, weighting) == pytest.approx([1, second])


@pytest.mark.parametrize("weighting", WEIGHTINGS)
def test_one_frame_has_min_max_scores_that_sum_to_one_whatever_the_weights(weighting):
    shares = confidences(to_people([1, 2, 4, 5]), WEIGHTS, weighting, None)
    assert shares == pytest.approx([4 / 8, 3 / 8, 1 / 8, 0])


def test_only_the_ten_nearest_exemplars_score():
    shares = confidences(to_people(range(1, 13)), WEIGHTS, "uniform", None)
    assert shares == pytest.approx([max(9 - place, 0) / 45 for place in range(12)])


def test_weights_let_one_good_frame_outvote_two_poor_ones():
    clip = to_people([0.8, 1.6, 2], [2.6, 2.5, 2.62], [2.6, 2.5, 2.62])
    winners = [confidences(clip, WEIGHTS, each, None).argmax() for each in WEIGHTINGS]
    assert winners == [1, 0, 0, 0]


def test_nobody_takes_the_share_of_a_far_face():
    nobody = Nobody(distance=1, horizon=1.5)
    assert confidences(to_people([0.5]), WEIGHTS, "combined", nobody) == pytest.approx([2 / 3])
    assert confidences(to_people([2]), WEIGHTS, "combined", nobody) == [0]


def test_a_mixture_recovers_its_source_and_has_the_right_density():
    random = np.random.default_rng(0)
    parts = random.normal(-4, 1, (3000, 2)), random.normal(4, 0.5, (1000, 2))
    rows = np.vstack(parts).astype(np.float32)
    mixture = Mixture.fit(rows, 2, 10, 0.01)
    order = mixture.means[:, 0].argsort()
    assert mixture.weights[order] == pytest.approx([0.75, 0.25], abs=0.01)
    assert mixture.variances[order, 0] == pytest.approx([1, 0.25], rel=0.1)
    density = sum(
        weight * multivariate_normal(mean, variance).pdf(rows[::500])
        for weight, mean, variance in zip(*vars(mixture).values(), strict=True)
    )
    assert mixture.log_density(rows[::500]) == pytest.approx(np.log(density), abs=1e-3)


def test_gmm_scores_are_the_min_max_of_the_log_densities():
    def around(centre):
        return Mixture(*(np.array(part, np.float32) for part in ([1], [[centre]], [[1]])))

    # -log P is 4.5, 0.5 and 2, plus a constant; the exemplar distances set only the scale.
    mixtures = [around(3), around(1), around(2)]
    scored = by_density(to_people([1, 2, 3]), np.zeros((1, 1), np.float32), mixtures)
    assert confidences(scored, WEIGHTS, "uniform", None) == pytest.approx([0, 4 / 6.5, 2.5 / 6.5])


def test_more_samples_give_more_exemplars_and_components():
    rows = np.random.default_rng(0).normal(size=(90, 1, 8)).astype(np.float32)
    few, some, many = (
        build_template(Space("flat", "1", 8, "l1"), [Sample(row, 1) for row in rows[:count]])
        for count in (LEAST_FOR_MIXTURE - 1, 20, 90)
    )
    assert len(few.exemplars) < len(some.exemplars) < len(many.exemplars)
    assert few.mixture is None and len(some.mixture.weights) < len(many.mixture.weights)
