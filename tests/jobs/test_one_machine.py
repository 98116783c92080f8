"""Jobs under `limen serve` alone: restarts, crashes, priority, limits and clearing away."""

import os
import signal
import time

import pytest

from tests.corpus import jpeg
from tests.jobs.footage import QUICK, visits, visits_of, zip_of
from tests.pictures import blank, orl_scene, photo
from tests.serving import Server, eventually


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    settings = {"job_slots": 1, "workers": 1, "job_lease_s": 3, "job_niceness": 1}
    limits = {"max_upload_bytes": 100_000, "max_job_upload_bytes": 20_000_000}
    hasty = {"max_queued_jobs": 3, "housekeeping_interval_s": 0.2}
    with Server(tmp_path_factory.mktemp("alone"), **settings, **limits, **hasty) as server:
        yield server


@pytest.fixture
def api(alone):
    return alone.api


def job_process(server):
    [process] = [worker for worker in server.workers() if worker.nice() > os.nice(0)]
    return process


def test_each_track_is_recorded_once_across_a_crash_of_each_kind(alone, staff, tmp_path):
    job = alone.api.submit("identify", staff, visits(tmp_path, 40), **QUICK)

    def await_more():
        so_far = alone.api.get(job).json()["result_count"]
        seen = alone.api.job_once(job, lambda seen: seen["result_count"] > so_far)
        assert seen["state"] == "running"

    await_more()
    job_process(alone).kill()
    await_more()
    alone.stop(signal.SIGKILL)
    alone.start()
    await_more()
    assert alone.stop() == 0
    results = alone.start().api.results(job)
    assert visits_of(results, "ada") == list(range(40))
    sightings = alone.api.items(f"{staff}/sightings")
    assert sorted(s["id"] for s in sightings) == sorted(r["face"]["id"] for r in results)
    assert len(results) == 40


def test_a_face_that_stays_is_recorded_once_and_takes_no_name_that_is_given_beside_it(
    alone, api, staff, tmp_path
):
    job = api.submit("identify", staff, visits(tmp_path, 10, staying="ada"), **QUICK)
    assert api.job_once(job, lambda seen: seen["result_count"])["state"] == "running"
    job_process(alone).kill()
    results = api.results(job)
    faces = [result["face"] for result in results]
    [stayer] = [face for face in faces if face["track"]["end_s"] - face["track"]["start_s"] > 30]
    assert (stayer["decision"], stayer["track"]["start_s"]) == ("possible", 0)
    assert visits_of(results, "ada") == list(range(10)) and len(results) == 11


def test_an_import_goes_on_from_where_it_was_killed(alone, gallery):
    files = {
        f"E{n}/{image}.jpg": jpeg(orl_scene(n, image)) for n in range(1, 31) for image in (0, 1)
    }
    job = alone.api.submit("import", gallery, zip_of(files), allow_conflict=True)
    assert alone.api.job_once(job, lambda seen: seen["result_count"])["state"] == "running"
    alone.stop(signal.SIGKILL)
    results = alone.start().api.results(job)
    assert sorted(result["file"]["filename"] for result in results) == sorted(files)
    entries = alone.api.items("/v1/audit", action="enrol", gallery=gallery.rsplit("/")[-1])
    assert len(entries) == alone.api.get(gallery).json()["subject_count"] > 25


def test_requests_are_answered_while_jobs_are_stuck_and_queued(alone, api, staff, tmp_path):
    long = visits(tmp_path, 100)
    assert api.upload(f"{staff}/identify", long).json()["code"] == "body_too_large"
    stuck = api.submit("identify", staff, long)
    api.job_once(stuck, lambda seen: seen["progress"]["done"])
    job_process(alone).suspend()
    rebuild = api.submit("rebuild", staff, descriptor="dct")
    assert api.try_submit("rebuild", staff).json()["code"] == "rebuild_under_way"
    last = api.submit("identify", staff, blank())
    assert api.try_submit("identify", staff, blank()).status_code == 503
    assert api.try_submit("identify", staff, bytes(20_000_001)).status_code == 413

    assert api.get(staff).json()["rebuilding_to"] == "dct"
    assert api.named(staff, photo("ada", 2)) == ["ada"]
    assert api.post(f"{rebuild}/cancel").json()["started_at"] is None
    assert api.get(staff).json()["rebuilding_to"] is None
    api.post(f"{stuck}/cancel")
    assert api.results(last) == []
    assert api.get(staff).json()["descriptor"] == "mrh"


def test_a_deleted_gallery_takes_its_job_and_the_upload_with_it(alone, api, staff, tmp_path):
    job = api.submit("identify", staff, visits(tmp_path, 100))
    api.job_once(job, lambda seen: seen["result_count"])
    api.delete(staff).raise_for_status()
    assert api.get(job).status_code == 404
    eventually(lambda: not any((alone.data_dir / "jobs").iterdir()))


def test_stray_uploads_and_old_jobs_are_cleared_away(alone, api, staff):
    stray = alone.data_dir / "jobs" / "left-by-a-crash"
    stray.mkdir()
    os.utime(stray, (time.time() - 600,) * 2)
    job = api.submit("identify", staff, photo("ada", 2))
    api.results(job)
    eventually(lambda: not stray.exists())
    api = alone.restart(job_retention_days=1e-6).api
    eventually(lambda: api.get(job).status_code == 404)
    assert len(api.items(f"{staff}/sightings")) == 1
