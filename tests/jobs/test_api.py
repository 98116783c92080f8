"""Each kind of job through the API, on both databases."""

from contextlib import closing

import pytest
from alembic import command

from app.store.migrate import alembic_config
from tests.corpus import jpeg
from tests.jobs.footage import visits, visits_of, zip_of
from tests.pictures import blank, clip, orl_scene, photo
from tests.serving import eventually


def stored_text(server):
    with closing(server.database()) as database, database.read() as connection:
        return "".join(
            str(connection.exec_driver_sql(f"SELECT * FROM {table}").all())
            for table in ("jobs", "job_results")
        )


def upload_of(server, job):
    return server.data_dir / "jobs" / job.rsplit("/")[-1]


def test_the_migrations_make_exactly_the_tables(server):
    with closing(server.database()) as database, database.read() as connection:
        command.check(alembic_config(connection))


def test_a_job_answers_as_a_request_does_and_keeps_no_strangers_face(server, api, staff, tmp_path):
    walk = clip(tmp_path / "walk.mp4", "ada", "eve")
    job = api.submit("identify", staff, walk, source="gate", captured_at="2030-01-01T08:00:00Z")
    faces = [result["face"] for result in api.results(job)]
    [sighting] = api.items(f"{staff}/sightings")
    ended = api.get(job).json()
    assert ended["counts"] == {"match": 1, "unknown": 1}
    assert ended["progress"] == {"done": 2, "total": 2, "unit": "seconds"}
    assert (ended["search"]["source"], ended["search"]["media"]["complete"]) == ("gate", True)
    assert sighting["id"] in {face["id"] for face in faces if face["subject"]}
    assert sighting["seen_at"].startswith("2030-01-01T08:00:0")

    def essence(face):
        return face["decision"], face["subject"], face["track"], round(face["distance"], 2)

    assert list(map(essence, faces)) == list(map(essence, api.faces(staff, walk)))
    eventually(lambda: not upload_of(server, job).exists())
    first = api.get(f"{job}/results", params={"limit": 1}).json()
    assert api.items(f"{job}/results", cursor=first["next"])[0]["face"] == faces[1]


def test_a_retry_gets_the_same_job(api, staff):
    key = {"Idempotency-Key": staff}
    job = api.submit("identify", staff, photo("ada", 2), headers=key)
    api.results(job)
    assert api.submit("identify", staff, photo("ada", 2), headers=key) == job
    other = api.try_submit("identify", staff, photo("bob", 2), headers=key)
    assert other.json()["code"] == "idempotency_key_reused"
    assert len(api.items(f"{staff}/sightings")) == 1


def test_cancelling_keeps_the_results_so_far_and_deletes_the_upload(server, api, staff, tmp_path):
    # Longer than a request may be.
    job = api.submit("identify", staff, visits(tmp_path, 600))
    running = api.job_once(job, lambda seen: seen["result_count"] >= 2)
    assert (running["state"], running["progress"]["total"]) == ("running", 3600)
    assert upload_of(server, job).exists()
    cancelled = api.post(f"{job}/cancel").json()
    assert cancelled["state"] == "cancelled" and not upload_of(server, job).exists()
    eventually(lambda: f'"job left", "job_id": "{running["id"]}"' in server.log)
    count = cancelled["result_count"]
    assert visits_of(api.items(f"{job}/results"), "ada") == list(range(count))
    assert len(api.items(f"{staff}/sightings")) == count
    assert api.delete(job).status_code == 204 and api.get(job).status_code == 404


def test_a_bad_file_fails_its_job_with_the_cause(server, api, staff):
    job = api.submit("identify", staff, b"%PDF-1.7")
    failed = api.ended(job)
    assert (failed["state"], failed["error"]["code"]) == ("failed", "unsupported_media")
    eventually(lambda: not upload_of(server, job).exists())


@pytest.mark.parametrize(
    ("kind", "files", "fields", "code"),
    [
        ("identify", [], {}, "invalid_request"),
        ("identify", [b"x"], {"replace": True}, "invalid_request"),
        ("import", [b"no archive"], {}, "not_zip"),
        ("import", [zip_of({"1.jpg": b""})], {}, "no_people"),
        ("import", [zip_of({"a/1.jpg": b""})], {"name_encoding": "hex"}, "invalid_request"),
        ("rebuild", [], {"descriptor": "magic"}, "unknown_descriptor"),
    ],
)
def test_what_is_plainly_wrong_is_refused_at_once(api, gallery, kind, files, fields, code):
    assert api.try_submit(kind, gallery, *files, **fields).json()["code"] == code
    assert api.items("/v1/jobs", gallery=gallery.rsplit("/")[-1]) == []


def test_a_key_starts_only_its_own_kind_and_sees_only_its_own_jobs(api, staff):
    door, other_door = api.with_key("identify"), api.with_key("identify")
    elsewhere = api.with_key("admin", ["elsewhere"])
    job = door.submit("identify", staff, blank())
    assert door.results(job) == [] and api.get(job).is_success
    assert [seen["id"] for seen in door.items("/v1/jobs")] == [job.rsplit("/")[-1]]
    for client in (other_door, elsewhere, api.with_key("enrol")):
        assert client.items("/v1/jobs") == []
        asked = [client.get(job), client.get(f"{job}/results"), client.post(f"{job}/cancel")]
        assert {reply.status_code for reply in [*asked, client.delete(job)]} == {404}
    assert elsewhere.try_submit("identify", staff, blank()).status_code == 403
    for kind in ("import", "calibrate", "rebuild"):
        assert door.try_submit(kind, staff).status_code == 403


def test_an_import_reports_each_file_and_an_erasure_leaves_no_name_in_it(server, api, gallery):
    files = {
        "Wilhelmina/1.jpg": photo("ada", 0),
        "Wilhelmina/wall.jpg": blank(),
        "double/1.jpg": photo("ada", 0),
        "Latecomer/wall.jpg": blank(),
        "notes.txt": b"text",
    }
    job = api.submit("import", gallery, zip_of(files))
    results = {result["file"]["filename"]: result["file"] for result in api.results(job)}
    assert {name: file["error"] and file["error"]["code"] for name, file in results.items()} == {
        "Wilhelmina/1.jpg": None,
        "Wilhelmina/wall.jpg": "no_face",
        "double/1.jpg": "matches_other_subject",
        "Latecomer/wall.jpg": "no_face",
        "notes.txt": "no_folder",
    }
    assert "'Wilhelmina'" in results["double/1.jpg"]["error"]["detail"]
    api.enrol(gallery, "Latecomer", photo("bob", 0))
    search = api.submit("identify", gallery, photo("ada", 0))
    assert api.results(search)[0]["face"]["subject"]["name"] == "Wilhelmina"
    stranger = api.submit("identify", gallery, photo("eve", 0))
    assert len(api.results(stranger)[0]["face"]["candidates"]) == 2

    for subject in api.items(f"{gallery}/subjects"):
        api.delete(f"{gallery}/subjects/{subject['id']}").raise_for_status()
    left = str([api.results(each) for each in (job, search, stranger)]) + stored_text(server)
    assert "double/1.jpg" in left and "Wilhelmina" not in left and "Latecomer" not in left


def test_replace_spares_the_imports_own_earlier_files(api, staff):
    files = {f"ada/{n}.jpg": photo("ada", 2) + bytes(n) for n in range(22)}
    api.results(api.submit("import", staff, zip_of(files), replace=True))
    assert api.items(f"{staff}/subjects", external_id="ada")[0]["sample_count"] == 22


def test_calibrating_then_rebuilding(api, gallery):
    def people(numbers, image):
        return zip_of({f"E{n}/1.jpg": jpeg(orl_scene(n, image)) for n in numbers})

    api.results(api.submit("import", gallery, people(range(1, 9), 0), allow_conflict=True))
    job = api.submit("calibrate", gallery, people(range(1, 10), 1), strangers=people([11, 12], 0))
    [skipped] = api.results(job)
    assert skipped["file"]["error"]["code"] == "subject_not_enrolled"
    report = api.get(job).json()["calibration"]
    assert report["people"] == 10 and api.get(gallery).json()["calibration"] == report

    job = api.submit("rebuild", gallery, descriptor="dct")
    assert api.ended(job)["progress"] == {"done": 8, "total": 8, "unit": "subjects"}
    assert api.get(gallery).json()["descriptor"] == "dct"
    [face] = api.faces(gallery, jpeg(orl_scene(1, 0)))
    assert face["candidates"][0]["subject"]["name"] == "E1"
