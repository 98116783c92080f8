from typing import get_args

import numpy as np
import pytest
from scipy.linalg import subspace_angles

from app.errors import InvalidInput, TooLarge
from app.matching.compare import compare
from app.matching.scoring import SetMethod
from app.matching.sets import MOST_FACES, set_distance
from app.matching.space import Space

FLAT = Space("flat", "1", 40, "l1")
METHODS = get_args(SetMethod)


def rows(values):
    return np.array(values, np.float32)


def drawn(count, seed):
    return np.random.default_rng(seed).normal(size=(count, FLAT.dimension)).astype(np.float32)


@pytest.mark.parametrize(
    ("method", "expected"),
    [("average", 4), ("min_min", 1), ("max_min", 5), ("mean_min", 2.5), ("mean_mean", 4.5)],
)
def test_averaging_and_the_pairwise_statistics(method, expected):
    # Pairwise: 3 and 9 from the first, 1 and 5 from the second.
    a, b = rows([[0], [4]]), rows([[3], [9]])
    assert set_distance(FLAT, a, b, method) == expected


@pytest.mark.parametrize("seed", range(5))
def test_msm_is_the_sine_of_the_smallest_principal_angle(seed):
    a, b = drawn(3, seed), drawn(4, seed + 10)
    expected = np.sin(subspace_angles(a.T, b.T).min())
    assert set_distance(FLAT, a, b, "msm") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_affine_hull_is_the_gap_between_the_nearest_points_of_the_hulls(seed):
    a, b = drawn(3, seed), drawn(4, seed + 10)
    moves = np.vstack([a[1:] - a[0], b[1:] - b[0]]).T
    [squared] = np.linalg.lstsq(moves, a[0] - b[0])[1]
    assert set_distance(FLAT, a, b, "affine_hull") == pytest.approx(squared**0.5, rel=1e-5)


def test_large_hulls_do_not_meet():
    assert set_distance(FLAT, drawn(30, 0), drawn(30, 1), "affine_hull") > 0.5


def test_mmd_finds_a_shared_patch_among_others():
    def cluster(seed):
        return drawn(1, seed) + 0.01 * drawn(1, seed + 50) * rows([[-1], [0], [1]])

    a, b = np.vstack([cluster(0), cluster(1)]), np.vstack([cluster(2), cluster(0)])
    assert set_distance(FLAT, a, b, "mmd") == pytest.approx(0, abs=1e-3)
    assert set_distance(FLAT, a, cluster(2), "mmd") > 0.8


@pytest.mark.parametrize("method", METHODS)
def test_every_method_is_symmetric_and_survives_repeated_and_blank_faces(method):
    space = Space("flat", "1", 40, "l1", cohort=drawn(48, 9))
    a, b = drawn(4, 0), drawn(6, 1)
    assert compare(space, a, b, method) == pytest.approx(compare(space, b, a, method))
    repeated = np.repeat(a[:1], 3, axis=0)
    assert compare(space, repeated, repeated, method) == pytest.approx((0, 0), abs=1e-5)
    assert np.isfinite(compare(space, repeated * 0, b, method)).all()


def test_normalisation_is_the_2011_papers():
    space = Space("line", "1", 1, "l1", cohort=rows([[10], [20]]), cohort_nearest=32)
    assert compare(space, rows([[0]]), rows([[6]])) == (6 / ((15 + 9) / 2), 6)


def test_sets_that_are_too_small_or_too_large_are_refused():
    with pytest.raises(InvalidInput, match="at least 3 faces"):
        compare(FLAT, drawn(2, 0), drawn(3, 1), "mmd")
    for method in ("mmd", "min_min"):
        with pytest.raises(TooLarge, match="use average"):
            compare(FLAT, drawn(MOST_FACES + 1, 0), drawn(3, 1), method)
