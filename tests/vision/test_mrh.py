import cv2
import numpy as np
import pytest

from app.catalog import FITTED
from app.descriptors.mrh import MultiRegionHistograms, block_features
from app.mixture import Mixture
from app.training.cohort import look_alike_cohort
from app.training.dictionary import fit_dictionary
from tests.corpus import jpeg, orl_faces
from tests.serving import Server
from tests.textbook import TextbookMrh


def faces(count):
    return [cv2.resize(orl_faces()[1 + n % 40][n // 40][24:], (64, 64)) for n in range(count)]


def hard_pictures():
    random = np.random.default_rng(0)
    stripes = np.tile(np.repeat([0, 255], 2), (64, 16)).astype(np.uint8)
    noise = random.integers(0, 256, (64, 64), np.uint8)
    return [np.zeros((64, 64), np.uint8), stripes, stripes & stripes.T, noise, noise // 64 + 250]


def test_the_fast_path_equals_the_textbook_form():
    dictionary = Mixture.load(FITTED / "dictionary.npz")
    assert dictionary.means.shape == (1024, 15)
    fast, textbook = MultiRegionHistograms(dictionary), TextbookMrh(dictionary)
    for face in faces(12) + hard_pictures():
        difference = fast.describe(face).reshape(9, -1) * 9 - textbook.describe(face)
        assert np.abs(difference).sum(axis=1).max() < 1e-4


def test_a_dictionary_explains_unseen_faces_better_with_more_words():
    unseen = np.concatenate([block_features(face) for face in faces(50)[40:]])
    small, large = (
        fit_dictionary(faces(40), words).log_density(unseen).mean() for words in (4, 64)
    )
    assert large > small + 1


def test_each_cohort_entry_averages_ten_people_and_nobody_is_in_two():
    entries = look_alike_cohort(np.eye(64, dtype=np.float32), 5)
    assert (entries > 0).sum(axis=1).tolist() == [10] * 5
    assert (entries > 0).sum(axis=0).max() == 1


@pytest.mark.parametrize(("words", "works"), [(32, True), (1024, False)])
def test_training_a_dictionary_on_a_folder(tmp_path, words, works):
    for person in range(1, 9):
        (folder := tmp_path / "people" / str(person)).mkdir(parents=True)
        (folder / "a.jpg").write_bytes(jpeg(orl_faces()[person][0]))
    result = Server(tmp_path).run("train", "dictionary", "people", "--words", words)
    if works:
        assert Mixture.load(tmp_path / "fitted/dictionary.npz").means.shape == (words, 15)
    else:
        assert "at least 52 faces; 8 were found" in result.stderr
