"""Accuracy on subsets of the real data. Each floor lies a few errors below what was measured."""

import csv
from collections import Counter

import pytest

from app.catalog import Catalog
from app.evaluation.bench import Bench, Probing
from app.evaluation.features import Features
from app.evaluation.identification import Matching, evaluate_open_set, evaluate_video
from app.evaluation.lfw import Lfw
from app.evaluation.verification import evaluate_pairs, evaluate_sets
from tests.corpus import models_dir, shared_data


@pytest.fixture(scope="module")
def features():
    return Features(Catalog(models_dir()), "yunet", None)


@pytest.fixture(scope="module")
def lfw(tmp_path_factory):
    """300 of the pairs, and the first people of each open-set role."""
    whole, part = shared_data("lfw"), tmp_path_factory.mktemp("lfw")
    (part / "images").symlink_to(whole.resolve() / "images")
    pairs = (whole / "pairs.txt").read_text().splitlines()[1:]
    (part / "pairs.txt").write_text("\n".join(["10 15", *pairs[::20]]))
    rows = list(csv.reader((whole / "open-set.csv").read_text().splitlines()))
    people = [person for role, person, _ in rows if role == "gallery"][:100]
    seen, kept = Counter(), []
    for role, person, path in rows:
        if role not in ("gallery", "known") or person in people:
            seen[role] += 1
            kept += [f"{role},{person},{path}"] * (seen[role] <= 100)
    (part / "open-set.csv").write_text("\n".join(kept))
    return part


def linked(folder, people):
    for person in people:
        (folder / person.name).symlink_to(person.resolve())
    return folder


@pytest.mark.parametrize(
    ("descriptor", "floor"), [("neural", 0.985), ("mrh", 0.72), ("lbp", 0.58), ("pca", 0.66)]
)
def test_lfw_pairs(features, lfw, descriptor, floor):
    result = evaluate_pairs(Bench.of(features, descriptor), lfw, Probing())
    assert result.counts == {"pairs": 300, "failed_pairs": 0}
    assert result["accuracy"].value >= floor


def test_lfw_pairs_with_a_new_dictionary_and_the_papers_cohort(features, lfw):
    bench = Bench.of(features, "mrh").refit(Lfw(lfw), words=32, regions=2)
    assert bench.space.cohort.shape == (32, 32 * 2 * 2)
    assert evaluate_pairs(bench, lfw, Probing())["accuracy"].value >= 0.64


def test_lfw_open_set(features, lfw):
    result = evaluate_open_set(Bench.of(features), lfw, Probing(), Matching())
    assert result.counts == {"subjects": 100, "known": 100, "strangers": 100}
    assert result["known_match"].value >= 0.85
    assert result["fpir"].rate.count <= 1 and result["known_wrong_name"].value == 0


def test_sets_of_three(features, tmp_path):
    people = sorted((shared_data("lfw") / "images").iterdir())
    folder = linked(tmp_path, [each for each in people if len(list(each.iterdir())) == 6][:30])
    bench = Bench.of(features, "mrh")
    for method in ("average", "msm", "mean_min"):
        assert evaluate_sets(bench, folder, Probing(), method)["accuracy"].value >= 0.9


def test_the_door(features):
    result = evaluate_video(Bench.of(features), shared_data("chokepoint"), Probing(), Matching())
    assert result["rank_1"].rate.count >= 23 and result["known_match"].rate.count >= 20
    assert result["fpir"].rate.count <= 1 and result["known_wrong_name"].value == 0


def test_frame_fusion_on_a_simulated_camera(features, tmp_path):
    folder = linked(tmp_path, sorted(shared_data("vidtimit").iterdir())[:5])
    bench, probing = Bench.of(features, "dct"), Probing(degrade=1.5)
    for method in ("knn", "gmm"):
        result = evaluate_video(bench, folder, probing, Matching(method, augment=True))
        assert result["fused_rank_1"].value >= 0.85 and result["frame_rank_1"].value >= 0.8
        assert result["fpir"].value == 0
