import unicodedata

import pytest

from tests.pictures import WIDTH, blank, clip, group_photo, photo


def samples(api, gallery, subject):
    return [sample["id"] for sample in api.items(f"{gallery}/subjects/{subject['id']}/samples")]


@pytest.mark.parametrize("kind", ["photo", "clip"])
def test_two_people_are_refused_with_both_boxes_unless_one_is_picked(api, gallery, kind, tmp_path):
    both = group_photo("ada", "bob") if kind == "photo" else clip(tmp_path / "a.mp4", "ada", "bob")
    refusal = api.upload(f"{gallery}/enrol", both, subject="bob")
    assert (refusal.status_code, refusal.json()["code"]) == (422, "several_faces")
    left, right = sorted(refusal.json()["files"][0]["error"]["faces"], key=lambda f: f["box"]["x"])
    assert left["box"]["x"] < WIDTH < right["box"]["x"]
    assert api.items(f"{gallery}/subjects") == []

    box = "{x},{y},{width},{height}".format(**right["box"])
    api.enrol(gallery, "bob", both, box=box, time_s=right["time_s"])
    assert api.named(gallery, photo("bob", 2)) == ["bob"]
    assert api.named(gallery, photo("ada", 2)) == []


def test_many_files_at_once_each_keep_their_own_result(api, gallery):
    files = [blank() if n % 7 == 3 else photo("ada", n % 4) + bytes(n) for n in range(20)]
    results = api.upload(f"{gallery}/enrol", *files, subject="ada").json()["files"]
    assert [n for n, result in enumerate(results) if result["error"]] == [3, 10, 17]


@pytest.mark.parametrize(
    ("box", "code"),
    [("0,0,5,5", "no_face_there"), ("0,0,480,280", "several_faces"), ("1,2", "invalid_request")],
)
def test_a_box_that_picks_no_single_face_is_refused(api, gallery, box, code):
    reply = api.upload(f"{gallery}/enrol", group_photo("ada", "bob"), subject="x", box=box)
    assert reply.json()["code"] == code


def test_each_file_gets_its_result_and_the_good_ones_are_kept(api, gallery):
    files = [("a.jpg", photo("ada", 0)), ("wall.jpg", blank()), ("ü.jpg", photo("ada", 1))]
    reply = api.upload(f"{gallery}/enrol", *files, ("notes.txt", b"text"), subject="ada")
    assert reply.status_code == 201
    assert [
        (file["filename"], len(file["sample_ids"]), file["error"] and file["error"]["code"])
        for file in reply.json()["files"]
    ] == [
        ("a.jpg", 1, None),
        ("wall.jpg", 0, "no_face"),
        ("ü.jpg", 1, None),
        ("notes.txt", 0, "unsupported_media"),
    ]
    assert reply.json()["subject"]["sample_count"] == 2


def test_a_repeat_adds_nothing_and_a_second_photo_is_added(api, gallery):
    ada = api.enrol(gallery, "ada", photo("ada", 0), photo("ada", 0))
    [first] = samples(api, gallery, ada)
    again = api.upload(f"{gallery}/enrol", photo("ada", 0), subject="ada").json()
    assert again["files"][0]["sample_ids"] == samples(api, gallery, ada) == [first]
    api.enrol(gallery, "ada", photo("ada", 1))
    assert samples(api, gallery, ada)[0] == first and len(samples(api, gallery, ada)) == 2


def test_replace_swaps_the_samples_only_if_a_new_one_is_usable(api, gallery):
    ada = api.enrol(gallery, "ada", photo("ada", 0))
    before = samples(api, gallery, ada)
    assert api.upload(f"{gallery}/enrol", blank(), subject="ada", replace=True).status_code == 422
    assert samples(api, gallery, ada) == before
    api.enrol(gallery, "ada", photo("bob", 0), replace=True)
    assert api.named(gallery, photo("bob", 0)) == ["ada"]
    assert api.named(gallery, photo("ada", 0)) == []


def test_namesakes_are_told_apart_and_a_renamed_person_is_found_again(api, gallery):
    first = api.enrol(gallery, "E1", photo("ada", 0), name="Sam")
    api.enrol(gallery, "E2", photo("bob", 0), name="Sam")
    assert len(api.items(f"{gallery}/subjects", name="Sam")) == 2
    api.patch(f"{gallery}/subjects/{first['id']}", json={"name": "Samantha"}).raise_for_status()
    assert api.enrol(gallery, "E1", photo("ada", 1))["id"] == first["id"]
    [face] = api.faces(gallery, photo("ada", 1))
    assert face["subject"] == {"id": first["id"], "external_id": "E1", "name": "Samantha"}


def test_another_subjects_face_is_refused_unless_overridden(api, staff):
    refusal = api.upload(f"{staff}/enrol", photo("ada", 2), subject="twin").json()
    assert refusal["code"] == "matches_other_subject"
    assert refusal["files"][0]["error"]["subject"]["external_id"] == "ada"
    assert api.items(f"{staff}/subjects", external_id="twin") == []
    assert api.items("/v1/audit", gallery=staff.rsplit("/")[-1])[0]["outcome"] == "refused"
    api.enrol(staff, "twin", photo("ada", 2), allow_conflict=True)


def test_a_face_that_is_clearly_not_the_subject_is_refused_unless_overridden(neural_server):
    api = neural_server.api
    gallery = api.new_gallery()
    mixed = api.upload(f"{gallery}/enrol", photo("ada", 0), photo("eve", 0), subject="ada").json()
    assert mixed["files"][1]["error"]["code"] == "not_this_subject"
    later = api.upload(f"{gallery}/enrol", photo("eve", 0), subject="ada")
    assert later.json()["code"] == "not_this_subject"
    assert api.enrol(gallery, "ada", photo("eve", 0), allow_conflict=True)["sample_count"] == 2


@pytest.mark.parametrize(
    "name", ["Zoë", "김민수", "O'Neil", "a/b", "A&B", "<b>x</b>", "=1+1", "5%_"]
)
def test_any_name_is_text_and_both_spellings_are_one_subject(api, gallery, name):
    decomposed = unicodedata.normalize("NFD", name)
    subject = api.enrol(gallery, decomposed, photo("ada", 0))
    assert api.enrol(gallery, name, photo("ada", 1))["id"] == subject["id"]
    api.post(f"{gallery}/subjects", json={"external_id": "55 x"})
    for field in ("external_id", "name", "search"):
        [found] = api.items(f"{gallery}/subjects", **{field: decomposed})
        assert found["name"] == name
    assert api.named(gallery, photo("ada", 0)) == [name]
    cell = f"'{name}" if name.startswith("=") else name
    assert f",{cell},{cell}," in api.get(f"{gallery}/sightings.csv").text


def test_a_clip_gives_several_samples(api, gallery, tmp_path):
    assert api.enrol(gallery, "ada", clip(tmp_path / "a.mp4", "ada"))["sample_count"] > 1
    assert api.named(gallery, photo("ada", 2)) == ["ada"]


def test_cohort_faces_change_distances_and_are_never_named(api, staff):
    [before] = api.faces(staff, photo("ada", 2))
    added = api.upload(f"{staff}/cohort", photo("eve", 0), photo("ada", 3), blank()).json()
    assert [bool(file["error"]) for file in added["files"]] == [False, False, True]
    [during] = api.faces(staff, photo("ada", 2))
    assert during["distance"] > before["distance"]
    assert api.named(staff, photo("eve", 0)) == []
    for face in api.items(f"{staff}/cohort"):
        assert api.delete(f"{staff}/cohort/{face['id']}").status_code == 204
    assert api.faces(staff, photo("ada", 2))[0]["distance"] == pytest.approx(before["distance"])
