"""Sightings, their review, the audit log and exports."""

import csv
import hashlib
import io
import json
import zipfile

from tests.pictures import group_photo, photo


def review(client, gallery, face, verdict):
    return client.post(f"{gallery}/sightings/{face['id']}/review", json={"verdict": verdict})


def test_a_match_is_kept_and_a_stranger_is_not(api, staff):
    faces = api.faces(staff, group_photo("ada", "eve"), source="door", reference="frame 7")
    ada, eve = sorted(faces, key=lambda face: face["box"]["x"])
    [sighting] = api.items(f"{staff}/sightings")
    shared = ("id", "decision", "subject", "distance", "confidence", "thresholds", "box")
    assert {key: sighting[key] for key in shared} == {key: ada[key] for key in shared}
    assert (sighting["source"], sighting["reference"]) == ("door", "frame 7")
    assert api.get(f"{staff}/sightings/{ada['id']}/image").content.startswith(b"\xff\xd8")
    assert api.get(f"{staff}/sightings/{eve['id']}/image").status_code == 404


def test_sightings_are_filtered_paged_and_exported(api, staff):
    ids = [
        api.faces(staff, photo(name, 2), source=source, captured_at=at)[0]["id"]
        for name, source, at in [
            ("ada", "door", "2030-01-01T10:00:00Z"),
            ("bob", "door", "2030-01-01T12:00:00+01:00"),
            ("ada", "@yard", "2030-01-01T11:30:00Z"),
        ]
    ]

    def found(**query):
        return [ids.index(one["id"]) for one in api.items(f"{staff}/sightings", limit=1, **query)]

    [ada] = api.items(f"{staff}/subjects", external_id="ada")
    assert found() == found(review="pending") == [2, 1, 0]
    assert found(subject_id=ada["id"]) == [2, 0]
    assert found(source="door", since="2030-01-01T11:00:00Z") == [1]
    assert found(until="2030-01-01T11:00:00Z") == [0]
    assert found(decision="possible") == []
    text = api.get(f"{staff}/sightings.csv", params={"subject_id": ada["id"]}).content
    rows = list(csv.DictReader(io.StringIO(text.decode("utf-8-sig"))))
    assert [(row["name"], row["source"]) for row in rows] == [("Ada", "'@yard"), ("Ada", "door")]


def test_two_different_reviewers_confirm_and_then_the_face_can_be_a_sample(api, staff):
    api.patch(staff, json={"reviews_required": 2})
    first, second = api.with_key("review"), api.with_key("review")
    [face] = api.faces(staff, photo("ada", 2))
    enrol = f"{staff}/sightings/{face['id']}/enrol"
    for _ in range(2):
        assert review(first, staff, face, "confirmed").json()["review"] == "pending"
    assert first.post(enrol).json()["code"] == "sighting_not_confirmed"
    assert review(second, staff, face, "confirmed").json()["review"] == "confirmed"

    assert first.post(enrol).json()["sample_id"] == first.post(enrol).json()["sample_id"]
    assert api.get(f"{staff}/subjects/{face['subject']['id']}").json()["sample_count"] == 3
    assert api.faces(staff, photo("ada", 2))[0]["raw_distance"] < face["raw_distance"]
    assert review(second, staff, face, "rejected").json()["code"] == "sighting_is_sample"


def test_a_rejection_takes_the_name_and_the_image_away(api, staff):
    [face] = api.faces(staff, photo("ada", 2))
    rejected = review(api, staff, face, "rejected").json()
    assert (rejected["subject"], rejected["has_image"]) == (None, False)
    assert api.get(f"{staff}/sightings/{face['id']}/image").json()["code"] == "image_gone"
    assert review(api, staff, face, "confirmed").status_code == 409


def test_each_search_and_change_is_logged_without_names(api, staff):
    door, name = api.with_key("identify"), staff.rsplit("/")[-1]
    reply = door.upload(f"{staff}/identify", photo("ada", 2))
    [face] = reply.json()["faces"]
    subject_id = face["subject"]["id"]
    api.patch(f"{staff}/subjects/{subject_id}", json={"name": "Lovelace"})
    api.delete(f"{staff}/subjects/{subject_id}")

    entries = api.items("/v1/audit", subject_id=subject_id, limit=2)
    actions = [entry["action"] for entry in entries]
    assert actions == ["subject.erase", "subject.update", "identify", "enrol"]
    search = entries[2]
    assert (search["id"], search["outcome"]) == (reply.json()["id"], "match")
    assert search["key_id"] == door.get("/v1/me").json()["id"]
    assert search["request_id"] == reply.headers["x-request-id"]
    assert search["input_sha256"] == hashlib.sha256(photo("ada", 2)).hexdigest()
    assert api.get(staff).json()["version"] in search["model"]
    assert search["details"]["faces"][0]["thresholds"] == face["thresholds"]
    assert api.items("/v1/audit", gallery=name, since=entries[1]["at"], action="identify") == []

    exported = api.get("/v1/audit.csv", params={"gallery": name}).text
    assert len(exported.splitlines()) == 1 + 6
    assert "Lovelace" not in exported and "Ada" not in exported


def test_a_subjects_export_holds_their_data_and_nobody_elses(api, staff):
    faces = api.faces(staff, group_photo("ada", "bob"))
    ada, bob = sorted(faces, key=lambda face: face["subject"]["name"])
    path = f"{staff}/subjects/{ada['subject']['id']}"
    api.patch(path, json={"legal_basis": "Consent, form 12"})
    archive = zipfile.ZipFile(io.BytesIO(api.get(f"{path}/export").content))
    text = archive.read("subject.json").decode()
    record = json.loads(text)
    assert record["subject"]["legal_basis"] == "Consent, form 12"
    assert set(archive.namelist()) == {
        "subject.json",
        f"sightings/{ada['id']}.jpg",
        *(f"samples/{sample['id']}.jpg" for sample in api.items(f"{path}/samples")),
    }
    assert "identify" in [entry["action"] for entry in record["audit"]]
    assert bob["subject"]["id"] not in text
