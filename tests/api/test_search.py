from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.corpus import shared_data
from tests.pictures import HEIGHT, WIDTH, blank, clip, group_photo, photo

PICTURES = (".jpg", ".png", ".webp", ".avif", ".heif", ".heic", ".tif", ".bmp", ".gif", ".mpo")


def test_a_known_person_a_stranger_and_no_face(api, staff):
    reply = api.upload(f"{staff}/identify", photo("ada", 2), source="door").json()
    assert (reply["descriptor"], reply["source"], reply["top_k"]) == ("mrh", "door", 3)
    assert (reply["media"]["width"], reply["media"]["height"]) == (WIDTH, HEIGHT)
    [known] = reply["faces"]
    assert (known["decision"], known["subject"]["name"]) == ("match", "Ada")
    assert known["distance"] <= known["thresholds"]["distance"]
    assert [c["subject"]["name"] for c in known["candidates"]] == ["Ada", "Bob"]

    [stranger] = api.faces(staff, photo("eve", 0), top_k=1)
    assert (stranger["decision"], stranger["subject"]) == ("unknown", None)
    assert len(stranger["candidates"]) == 1
    assert api.faces(staff, blank()) == []


def test_everyone_is_unknown_in_an_empty_gallery(api, gallery):
    [face] = api.faces(gallery, photo("ada", 0))
    assert (face["decision"], face["candidates"]) == ("unknown", [])


@pytest.mark.parametrize("method", ["average", "knn", "gmm"])
def test_a_clip_gives_one_entry_for_each_track(api, staff, tmp_path, method):
    if method == "gmm":
        assert api.upload(
            f"{staff}/identify", blank(), photo("ada", 0), method=method
        ).is_client_error
        api.patch(staff, json={"augment": True})
    faces = api.faces(staff, clip(tmp_path / "a.mp4", "bob", "eve"), method=method, paths=True)
    bob, eve = sorted(faces, key=lambda face: face["box"]["x"])
    assert bob["candidates"][0]["subject"]["name"] == "Bob" and eve["subject"] is None
    assert bob["track"]["end_s"] - bob["track"]["start_s"] > 1
    assert bob["track"]["path"][0]["box"]["x"] < bob["track"]["path"][-1]["box"]["x"]


def test_a_burst_is_one_track(api, staff):
    reply = api.upload(f"{staff}/identify", photo("ada", 2), photo("ada", 3)).json()
    assert reply["media"]["kind"] == "burst"
    assert [face["subject"]["name"] for face in reply["faces"]] == ["Ada"]


@pytest.mark.parametrize(
    ("bad", "code"),
    [(b"", "empty_file"), (b"%PDF-1.4", "unsupported_media"), (None, "damaged_media")],
)
def test_an_error_in_a_burst_says_which_file(api, staff, bad, code):
    good = photo("ada", 2)
    bad = good[: len(good) // 2] if bad is None else bad
    problem = api.upload(f"{staff}/identify", good, bad, good).json()
    assert problem["code"] == code and problem["detail"].startswith("File 2 of 3: The ")
    assert api.upload(f"{staff}/identify", bad).json()["detail"].startswith("The ")


def test_a_large_upload_is_spooled_and_gone_afterwards(server, api, staff):
    assert api.named(staff, photo("ada", 2) + bytes(6_000_000)) == ["ada"]
    assert [file.name for file in server.data_dir.glob("uploads/*/*")] == ["alive"]


def test_verification(api, staff):
    [ada] = api.items(f"{staff}/subjects", external_id="ada")
    path = f"{staff}/subjects/{ada['id']}/verify"
    assert api.upload(path, photo("ada", 2)).json()["verified"] is True
    assert api.upload(path, photo("bob", 2)).json()["verified"] is False
    assert api.upload(path, blank()).json()["code"] == "no_face"
    both = group_photo("bob", "ada")
    assert len(api.upload(path, both).json()["faces"]) == 2
    assert api.upload(path, both, box=f"{WIDTH},0,{WIDTH},{HEIGHT}").json()["verified"] is True

    api.patch(f"{staff}/subjects/{ada['id']}", json={"enabled": False})
    assert api.upload(path, photo("ada", 2)).json()["code"] == "subject_not_enrolled"


def test_comparison(api):
    def compare(b, **fields):
        files = [("a", photo("ada", 0)), ("a", photo("ada", 1)), ("b", ("b.jpg", b))]
        return api.post("/v1/compare", files=files, data=fields).json()

    assert compare(photo("ada", 2))["distance"] < compare(photo("eve", 2))["distance"]
    assert compare(blank())["detail"] == "b.jpg in `b`: No face was found."
    assert compare(photo("ada", 2), descriptor="magic")["code"] == "unknown_descriptor"


def test_detection(api):
    faces = api.upload("/v1/detect", group_photo("ada", "bob")).json()["faces"]
    assert sorted(face["box"]["x"] // WIDTH for face in faces) == [0, 1]
    assert all(0 < face["quality"] <= 1 for face in faces)


def test_a_retry_gets_the_first_answer_and_records_nothing_twice(api, staff):
    def ask(file, client=api):
        headers = {"Idempotency-Key": staff}
        return client.upload(f"{staff}/identify", file, headers=headers, reference="r1")

    with ThreadPoolExecutor(4) as pool:
        answers = [reply.json() for reply in pool.map(ask, [photo("ada", 2)] * 8)]
    assert all(answer == answers[0] for answer in answers)
    assert answers[0]["faces"][0]["subject"]["name"] == "Ada"
    assert len(api.items(f"{staff}/sightings")) == 1
    assert len(api.items("/v1/audit", gallery=answers[0]["gallery"], action="identify")) == 1
    assert ask(photo("bob", 2)).json()["code"] == "idempotency_key_reused"
    assert ask(photo("ada", 2), api.with_key("identify")).json()["id"] != answers[0]["id"]

    api.delete(f"{staff}/subjects/{answers[0]['faces'][0]['subject']['id']}")
    assert "Ada" not in ask(photo("ada", 2)).text


def test_every_valid_file_of_the_format_suites_is_read(api):
    files = [path for path in shared_data("formats").glob("*/*") if path.suffix in PICTURES]
    replies = {path.name: api.upload("/v1/detect", path.read_bytes()) for path in files}
    assert len(replies) > 100
    assert {name: reply.text for name, reply in replies.items() if reply.is_error} == {}
