import json

import pytest

from tests.corpus import jpeg
from tests.pictures import blank, orl_scene, photo

ENROLLED, STRANGERS = range(1, 9), range(11, 15)


def shot(person, image):
    return jpeg(orl_scene(person, image))


@pytest.fixture
def site(api, gallery):
    for person in ENROLLED:
        api.enrol(gallery, f"E{person}", shot(person, 0), allow_conflict=True)
    return gallery


def test_calibrating_on_folders_reports_rates_and_can_be_undone(server, api, site, tmp_path):
    shipped = api.get(site).json()["thresholds"]
    for person in (*ENROLLED, *STRANGERS):
        folder = tmp_path / (f"known/E{person}" if person in ENROLLED else "strangers")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{person}.jpg").write_bytes(shot(person, 1))
    (tmp_path / "strangers" / "wall.jpg").write_bytes(blank())

    name = site.rsplit("/")[-1]
    done = server.run("calibrate", name, tmp_path / "known", "--strangers", tmp_path / "strangers")
    assert done.returncode == 0 and "wall.jpg: No face" in done.stderr, done.stderr
    report = json.loads(done.stdout)
    assert report["fpir"]["low"] <= report["fpir"]["rate"] < report["fpir"]["high"]
    assert report["miss_rate"]["out_of"] == len(ENROLLED)
    assert api.get(site).json()["calibration"] == report

    assert api.delete(f"{site}/calibration").status_code == 204
    after = api.get(site).json()
    assert (after["calibration"], after["thresholds"]) == (None, shipped)


def test_confirmed_sightings_are_footage_too(api, site):
    def calibrate():
        return api.post(f"{site}/calibration", files={"use_sightings": (None, "true")})

    faces = [api.faces(site, shot(person, 0))[0] for person in ENROLLED]
    assert calibrate().status_code == 422
    for face in faces:
        api.post(f"{site}/sightings/{face['id']}/review", json={"verdict": "confirmed"})
    assert calibrate().json()["report"]["people"] == len(ENROLLED)


@pytest.mark.parametrize(
    ("subjects", "code"), [([], "invalid_request"), (["nobody"], "subject_not_enrolled")]
)
def test_wrong_labels_are_refused(api, staff, subjects, code):
    files = {"known": photo("ada", 2)}
    reply = api.post(f"{staff}/calibration", files=files, data={"subjects": subjects})
    assert reply.json()["code"] == code
