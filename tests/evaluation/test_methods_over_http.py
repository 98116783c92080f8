from typing import get_args

import pytest

from app.matching.scoring import SetMethod, Weighting
from tests.pictures import photo

SCORINGS = [("average", "combined")]
SCORINGS += [(method, each) for method in ("knn", "gmm") for each in get_args(Weighting)]


def enrolled(api, **fields):
    gallery = api.new_gallery(descriptor="dct", **fields)
    for name in ("ada", "bob"):
        api.enrol(gallery, name, photo(name, 0), photo(name, 1))
    return gallery


@pytest.fixture(scope="module")
def augmented(api):
    return enrolled(api, augment=True)


@pytest.mark.parametrize(("method", "weighting"), SCORINGS)
def test_an_augmented_dct_gallery_with_every_method(api, augmented, method, weighting):
    options = {"method": method, "weighting": weighting}
    for name in ("ada", "bob"):
        reply = api.upload(f"{augmented}/identify", photo(name, 2), photo(name, 3), **options)
        answer = reply.json()
        assert answer.items() >= ({"descriptor": "dct"} | options).items()
        assert {face["candidates"][0]["subject"]["name"] for face in answer["faces"]} == {name}
        assert api.named(augmented, photo(name, 0), **options) == [name]
    assert api.named(augmented, photo("eve", 0), **options) == []


def test_gmm_says_when_subjects_have_too_few_samples(api):
    reply = api.upload(f"{enrolled(api)}/identify", photo("ada", 2), method="gmm")
    assert (reply.status_code, reply.json()["code"]) == (422, "too_few_samples")
    assert "augment" in reply.json()["detail"]


def compared(api, a, b, **fields):
    files = [("a", each) for each in a] + [("b", each) for each in b]
    return api.post("/v1/compare", files=files, data=fields).json()


@pytest.mark.parametrize(
    ("descriptor", "method"),
    [("mrh", method) for method in get_args(SetMethod)]
    + [(descriptor, "average") for descriptor in ("dct", "lbp", "pixels", "pca")],
)
def test_compare_tells_people_apart_by_every_method_and_baseline(api, descriptor, method):
    def photos(name, *numbers):
        return [photo(name, number) for number in numbers]

    same, other = (
        compared(api, photos("eve", 0, 1, 2), b, descriptor=descriptor, method=method)
        for b in (photos("eve", 3, 4, 4), photos("bob", 0, 1, 2))
    )
    assert (same["descriptor"], same["method"]) == (descriptor, method)
    assert 0 < same["distance"] < other["distance"]
    assert 0 < same["raw_distance"] < other["raw_distance"]


def test_mmd_says_when_a_set_is_too_small(api):
    reply = compared(api, [photo("ada", 0)], [photo("ada", 1)], method="mmd")
    assert (reply["status"], reply["code"]) == (422, "too_few_samples")
