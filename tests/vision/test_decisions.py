"""What users see of strangers, poor pictures and things that are no face."""

import cv2
import numpy as np
import pytest

from app.evaluation.degradation import Conditions
from app.evaluation.lfw import FACE_PX, Lfw
from tests.corpus import jpeg, orl_faces, shared_data
from tests.pictures import blank, group_photo, orl_scene, photo, scene


@pytest.fixture(scope="module")
def lfw():
    return Lfw(shared_data("lfw"))


@pytest.fixture(scope="module")
def known(neural_server):
    api = neural_server.api
    gallery = api.new_gallery()
    for name in ("ada", "bob"):
        api.enrol(gallery, name, photo(name, 0))
    return api, gallery


def degraded(pixels, was_px, **conditions):
    return jpeg(Conditions(**conditions).apply(pixels, was_px, np.random.default_rng(0)))


@pytest.mark.parametrize("size", [1, 10])
def test_strangers_are_not_named_in_a_small_gallery(either_api, size):
    gallery = either_api.new_gallery()
    for person in range(1, size + 1):
        either_api.enrol(gallery, str(person), jpeg(orl_scene(person, 0)), allow_conflict=True)
    strangers = [jpeg(orl_scene(person, 1)) for person in range(11, 41)]
    assert [name for each in strangers for name in either_api.named(gallery, each)] == []


def test_known_stranger_unusable_and_nobody_are_four_results(known, lfw):
    api, gallery = known
    tiny = degraded(cv2.imread(str(lfw.role("stranger")[0].files[0])), FACE_PX, face_px=18)
    pictures = [photo("ada", 2), photo("eve", 0), tiny, blank()]
    results = [[(f["decision"], f["reason"]) for f in api.faces(gallery, p)] for p in pictures]
    assert results == [[("match", None)], [("unknown", None)], [("unusable", "too_small")], []]


@pytest.mark.parametrize(
    ("conditions", "reason"),
    [
        ({"face_px": 20}, "too_small"),
        ({"face_px": 108, "gain": 0.05}, "too_dark"),
        ({"face_px": 108, "gain": 2.6}, "overexposed"),
        ({"face_px": 108, "blur_px": 6}, "blurred"),
        ({"face_px": 108, "smear_px": 26, "smear_degrees": 90, "gain": 0.3}, "blurred"),
    ],
)
def test_a_strangers_poor_picture_is_unusable_or_unknown(known, lfw, conditions, reason):
    api, gallery = known
    pictures = [cv2.imread(str(take.files[0])) for take in lfw.role("stranger")[:12]]
    faces = [f for p in pictures for f in api.faces(gallery, degraded(p, FACE_PX, **conditions))]
    assert {face["decision"] for face in faces} <= {"unusable", "unknown"}
    assert reason in {face["reason"] for face in faces}


@pytest.mark.parametrize("face_px", [40, 60, 80])
def test_a_small_face_in_a_1080p_frame_is_found_and_judged(either_api, lfw, face_px):
    picture = lfw.role("gallery")[0].files[0]
    either_api.enrol(gallery := either_api.new_gallery(), "ada", picture.read_bytes())
    [large] = either_api.faces(gallery, picture.read_bytes())
    scale = face_px / (large["box"]["width"] * large["box"]["height"]) ** 0.5
    small = cv2.resize(
        cv2.imread(str(picture)), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
    )
    frame = np.full((1080, 1920, 3), 60, np.uint8)
    frame[700 : 700 + small.shape[0], 1500 : 1500 + small.shape[1]] = small
    [face] = either_api.faces(gallery, jpeg(frame))
    assert face["decision"] != "unusable"
    assert face["candidates"][0]["subject"]["external_id"] == "ada"
    assert 1500 < face["box"]["x"] < 1500 + small.shape[1]


@pytest.mark.parametrize("side", [112, 300, 1200])
def test_a_tight_close_up_is_found(either_api, side):
    for person in (1, 10, 22, 37):
        tight = cv2.resize(orl_faces()[person][0][22:110, 2:90], (side, side))
        [face] = either_api.upload("/v1/detect", jpeg(tight)).json()["faces"]
        assert face["box"]["width"] > side * 0.6


def test_of_two_faces_near_one_subject_only_one_is_named(known):
    faces = known[0].faces(known[1], group_photo("ada", "ada"))
    assert sorted(face["decision"] for face in faces) == ["match", "possible"]


def test_that_holds_in_a_crowd_too_large_to_judge_at_once(known):
    faces = known[0].faces(known[1], jpeg(np.tile(scene("ada", 2), (4, 5))))
    assert sorted(face["decision"] for face in faces) == ["match"] + ["possible"] * 19


def test_two_subjects_too_close_to_call_go_to_review(known):
    api = known[0]
    gallery = api.new_gallery()
    for number, name in enumerate(["ada", "twin"]):
        api.enrol(gallery, name, photo("ada", number), allow_conflict=True)
    [face] = api.faces(gallery, photo("ada", 2))
    assert face["distance"] < face["thresholds"]["distance"]
    assert (face["decision"], face["subject"]) == ("possible", None)


def things():
    wheel = np.full((300, 300), 170, np.uint8)
    cv2.circle(wheel, (150, 150), 110, 20, 40)
    for angle in np.linspace(0, 2 * np.pi, 7)[1:]:
        cv2.line(
            wheel,
            (150, 150),
            (int(150 + 95 * np.cos(angle)), int(150 + 95 * np.sin(angle))),
            70,
            12,
        )
    hand = np.full((300, 300, 3), 70, np.uint8)
    cv2.ellipse(hand, (150, 200), (60, 70), 0, 0, 360, (140, 170, 220), -1)
    for tip in [(50, 150), (100, 50), (140, 35), (180, 45), (220, 85)]:
        cv2.line(hand, ((tip[0] + 150) // 2, 190), tip, (140, 170, 220), 24)
    random = np.random.default_rng(0)
    walls = [cv2.resize(random.integers(0, 255, (n, n), np.uint8), (300, 300)) for n in (12, 30)]
    return [wheel, hand, np.tile(walls[0][:60, :60], (5, 5)), *walls]


def test_things_get_no_name_and_cannot_be_enrolled(either_api):
    either_api.enrol(gallery := either_api.new_gallery(), "ada", photo("ada", 0))
    for thing in map(jpeg, things()):
        assert either_api.named(gallery, thing) == []
        assert either_api.upload(f"{gallery}/enrol", thing, subject="thing").status_code == 422
