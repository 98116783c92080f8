"""Two replicas and two workers, and what happens when each part dies."""

import signal

import pytest

from tests.jobs.cluster import cluster, holder_of
from tests.jobs.footage import QUICK, visits, visits_of
from tests.pictures import photo
from tests.serving import Server, eventually

VISITS = 20


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with cluster(tmp_path_factory.mktemp("cluster"), 2, 2, job_lease_s=3) as running:
        yield running


@pytest.fixture
def api(site):
    return site.replicas[0].api


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    return visits(tmp_path_factory.mktemp("footage"), VISITS)


def under_way(api, gallery, footage):
    job = api.submit("identify", gallery, footage, **QUICK)
    assert api.job_once(job, lambda seen: seen["result_count"])["state"] == "running"
    return job


def assert_each_recorded_once(api, gallery, job):
    assert visits_of(api.results(job), "ada") == list(range(VISITS))
    assert len(api.items(f"{gallery}/sightings")) == VISITS


def test_what_one_replica_acknowledges_holds_on_the_others_next_request(site, gallery):
    one, other = (replica.api for replica in site.replicas)
    for _ in range(5):
        ada = one.enrol(gallery, "ada", photo("ada", 0))
        assert other.named(gallery, photo("ada", 0)) == ["ada"]
        assert one.named(gallery, photo("ada", 0)) == ["ada"]
        other.delete(f"{gallery}/subjects/{ada['id']}").raise_for_status()
        assert one.faces(gallery, photo("ada", 0))[0]["candidates"] == []
        one, other = other, one


def test_the_other_worker_finishes_the_job_of_one_that_is_killed(site, api, staff, footage):
    job = under_way(api, staff, footage)
    killed = holder_of(job, site.workers)
    killed.stop(signal.SIGKILL)
    assert_each_recorded_once(site.replicas[1].api, staff, job)
    assert holder_of(job, site.workers) is not killed
    killed.start()
    assert not any((site.replicas[0].settings["data_dir"] / "jobs").iterdir())


def test_a_worker_that_wakes_after_losing_its_job_records_nothing(site, api, staff, footage):
    job = under_way(api, staff, footage)
    frozen = holder_of(job, site.workers)
    frozen.process.send_signal(signal.SIGSTOP)
    try:
        eventually(lambda: holder_of(job, site.workers) is not frozen, 60)
    finally:
        frozen.process.send_signal(signal.SIGCONT)
    assert_each_recorded_once(api, staff, job)


def test_a_restart_of_postgresql_gives_503_and_loses_nothing(site, api, staff, footage):
    job = under_way(api, staff, footage)
    api.enrol(staff, "eve", photo("eve", 0))
    site.postgresql.crash()
    try:
        refusals = [
            api.get(job),
            api.get("/readyz"),
            api.try_submit("identify", staff, photo("ada", 2)),
            api.upload(f"{staff}/enrol", photo("eve", 1), subject="eve"),
            api.upload(f"{staff}/identify", photo("ada", 2)),
        ]
    finally:
        site.postgresql.start()
    assert {(r.status_code, r.json()["code"]) for r in refusals} == {(503, "database_unavailable")}
    assert_each_recorded_once(api, staff, job)
    assert site.replicas[1].api.named(staff, photo("eve", 0)) == ["eve"]


def test_a_restart_of_redis_gives_503_and_loses_no_job(site, api, staff):
    for worker in site.workers:
        worker.process.send_signal(signal.SIGSTOP)
    try:
        waiting = [api.submit("identify", staff, photo("bob", 2)) for _ in range(3)]
        site.redis.crash()
        refusal = api.try_submit("identify", staff, photo("bob", 2))
        named = api.named(staff, photo("ada", 2))
        site.redis.start()
    finally:
        for worker in site.workers:
            worker.process.send_signal(signal.SIGCONT)
    assert (refusal.status_code, refusal.json()["code"]) == (503, "queue_unavailable")
    assert named == ["ada"]
    for job in [*waiting, api.submit("identify", staff, photo("bob", 2))]:
        assert [result["face"]["subject"]["name"] for result in api.results(job)] == ["Bob"]


def test_a_worker_that_is_told_to_stop_hands_its_job_over(site, api, staff, footage):
    job = under_way(api, staff, footage)
    leaving = holder_of(job, site.workers)
    assert leaving.stop() == 0
    assert_each_recorded_once(api, staff, job)
    assert holder_of(job, site.workers) is not leaving
    for part in (*site.replicas, *site.workers):
        assert site.redis.password not in part.log + part.output
        assert site.postgresql.password not in part.log + part.output


def test_a_worker_without_a_queue_says_what_it_needs(tmp_path):
    done = Server(tmp_path).run("worker")
    assert done.returncode == 1 and "LIMEN_REDIS_URL" in done.stderr
