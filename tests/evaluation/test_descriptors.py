from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.fft import dctn

from app.catalog import FITTED
from app.descriptors.baselines import Eigenfaces, LocalBinaryPatterns, RawPixels
from app.descriptors.dct import LocalDct
from app.faces.selection import Picker
from tests.corpus import orl_faces

BLANK = np.full((64, 64), 90, np.uint8)


def face():
    """Dim enough to be brightened without clipping."""
    return cv2.resize(orl_faces()[1][0], (64, 64)) // 2


def descriptors():
    return LocalDct(), LocalBinaryPatterns(), RawPixels(), Eigenfaces(FITTED / "eigenfaces.npy")


def test_dct_is_five_zig_zag_coefficients_of_each_block_at_unit_length():
    blocks = [face()[y : y + 8, x : x + 8] for y in range(0, 64, 8) for x in range(0, 64, 8)]
    kept = [dctn(each, norm="ortho")[[0, 1, 2, 1, 0], [1, 0, 0, 1, 2]] for each in blocks]
    expected = np.concatenate([each / np.linalg.norm(each) for each in kept])
    assert LocalDct().describe(face()) == pytest.approx(expected, abs=1e-4)


def test_lbp_counts_each_uniform_pattern_apart_and_all_others_together():
    noise = np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)
    ring = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]
    patterns = []
    for y, x in np.ndindex(21, 21):
        bits = [int(noise[1 + y + dy, 1 + x + dx] >= noise[1 + y, 1 + x]) for dy, dx in ring]
        uniform = sum(bits[n] != bits[n - 1] for n in range(8)) <= 2
        patterns.append("".join(map(str, bits)) if uniform else "other")
    counts = np.unique(patterns, return_counts=True)[1]
    first_region = LocalBinaryPatterns().describe(noise)[:59] * 9 * len(patterns)
    assert sorted(first_region[first_region > 0]) == pytest.approx(sorted(counts), abs=1e-3)


def test_the_61_eigenfaces_are_orthonormal():
    axes = np.load(FITTED / "eigenfaces.npy").astype(float)
    assert axes @ axes.T == pytest.approx(np.eye(61), abs=1e-2)


@pytest.mark.parametrize("descriptor", descriptors(), ids=lambda each: type(each).__name__)
def test_exposure_does_not_count_and_a_blank_face_is_safe(descriptor):
    assert descriptor.describe(face() * 2 + 1) == pytest.approx(
        descriptor.describe(face()), abs=1e-4
    )
    assert np.isfinite(descriptor.describe(BLANK)).all()


def picked(selection, count, offered):
    picker = Picker(selection, count)
    for number in range(offered):
        picker.offer(SimpleNamespace(number=number, merit=number * 37 % 101))
    return picker.picked()


def test_quality_selection_keeps_the_best_frames_best_first():
    assert [each.merit for each in picked("quality", 3, 101)] == [100, 99, 98]


@pytest.mark.parametrize("offered", [8, 33, 100, 1000])
def test_even_selection_takes_a_frame_from_each_part(offered):
    numbers = sorted(each.number for each in picked("even", 8, offered))
    assert [number * 8 // offered for number in numbers] == list(range(8))


def test_random_selection_is_repeatable_and_draws_from_the_whole_track():
    numbers = [each.number for each in picked("random", 64, 1000)]
    assert numbers == [each.number for each in picked("random", 64, 1000)]
    assert len(set(numbers)) == 64 and min(np.bincount(np.array(numbers) // 250)) >= 8


@pytest.mark.parametrize("selection", ["quality", "even", "random"])
def test_a_short_track_gives_all_its_frames(selection):
    assert sorted(each.number for each in picked(selection, 8, 3)) == [0, 1, 2]
