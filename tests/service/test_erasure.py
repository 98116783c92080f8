"""Retention and erasure, down to the bytes in the data folder."""

import random
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from app.store import clearing, erasures, galleries, subjects
from tests.pictures import photo
from tests.serving import Server, eventually

A_SECOND = {"days": 1 / 86400, "hours": 1 / 3600}


def bytes_held(server):
    return b"".join(path.read_bytes() for path in server.data_dir.rglob("*") if path.is_file())


def pieces(image):
    """Stretches of a JPEG's own data, short enough for some to lie within one database page."""
    return [image[start : start + 48] for start in range(800, len(image) - 48, 500)]


def test_no_byte_of_an_erased_subject_remains_after_a_purge(tmp_path):
    with Server(tmp_path, database_url=None) as server:
        api, shuffled = server.api, random.Random(1)
        gallery = api.new_gallery()
        names = [
            f"name-{shuffled.getrandbits(64):x}-" + "x" * shuffled.randrange(99) for _ in range(600)
        ]
        ids = [api.post(f"{gallery}/subjects", json={"external_id": n}).json()["id"] for n in names]
        ada = api.enrol(gallery, names[0], photo("ada", 0))
        [face] = api.faces(gallery, photo("ada", 0), headers={"Idempotency-Key": "k"})
        crops = [
            api.get(f"{gallery}/sightings/{face['id']}/image").content,
            api.get(
                f"{gallery}/subjects/{ada['id']}/samples/{ada['thumbnail_sample_id']}/image"
            ).content,
        ]
        traces = [name.encode() for name in names[::2]] + [p for c in crops for p in pieces(c)]
        held = bytes_held(server)
        assert sum(trace in held for trace in traces) > 300

        for subject_id in ids[::2]:
            api.delete(f"{gallery}/subjects/{subject_id}").raise_for_status()
        assert api.faces(gallery, photo("ada", 0))[0]["candidates"] == []
        assert api.items(f"{gallery}/sightings") == []
        assert server.run("purge").returncode == 0
        held = bytes_held(server)
        assert [trace for trace in traces if trace in held] == []
        assert all(name.encode() in held for name in names[1::2])


def test_an_expired_subject_is_erased_and_purged_with_no_help(tmp_path):
    hasty = {"housekeeping_interval_s": 0.1, "purge_after_minutes": 0.01}
    with Server(tmp_path, database_url=None, **hasty) as server:
        api = server.api
        gallery = api.new_gallery()
        path = f"{gallery}/subjects/{api.enrol(gallery, 'Wilhelmina', photo('ada', 0))['id']}"
        assert api.patch(path, json={"expires_at": "2001-01-01T00:00:00Z"}).status_code == 422
        soon = datetime.now(UTC) + timedelta(seconds=1)
        api.patch(path, json={"expires_at": soon.isoformat()}).raise_for_status()
        eventually(lambda: api.items("/v1/audit", action="purge"))
        assert api.get(path).status_code == 404
        assert api.items("/v1/audit", action="subject.erase")[0]["key_id"] == "limen"
        assert b"Wilhelmina" not in bytes_held(server)


def test_a_gallery_whose_deletion_was_cut_short_is_gone_and_is_purged(tmp_path):
    hasty = {"housekeeping_interval_s": 0.1, "purge_after_minutes": 0.01}
    with Server(tmp_path, database_url=None, **hasty) as server:
        gallery = server.api.new_gallery(name="staff")
        server.api.enrol(gallery, "Wilhelmina", photo("ada", 0))
        assert server.api.named(gallery, photo("ada", 0)) == ["Wilhelmina"]
        server.stop()
        with closing(server.database()) as database, database.write() as connection:
            connection.execute(subjects.table.update().values(expires_at=datetime.now(UTC)))
            clearing.take_out_of_use(connection, galleries.named(connection, "staff").id)
            erasures.note(connection)
        assert b"Wilhelmina" in bytes_held(server)

        api = server.start().api
        assert api.items("/v1/galleries") == api.items("/v1/events") == []
        assert api.new_gallery(name="staff") == gallery
        assert api.named(gallery, photo("ada", 0)) == []
        eventually(lambda: api.items("/v1/audit", action="purge"))
        assert b"Wilhelmina" not in bytes_held(server)


@pytest.fixture(scope="module")
def forgetful(tmp_path_factory):
    settings = {
        "housekeeping_interval_s": 0.1,
        "sighting_retention_days": A_SECOND["days"],
        "possible_crop_hours": 1.5 * A_SECOND["hours"],
        "audit_retention_days": 3 * A_SECOND["days"],
    }
    with Server(tmp_path_factory.mktemp("forgetful"), **settings) as server:
        yield server.api


def test_sightings_and_the_log_expire_each_in_their_own_time(forgetful):
    api = forgetful
    gallery = api.new_gallery()
    api.enrol(gallery, "ada", photo("ada", 0))
    assert api.named(gallery, photo("ada", 0)) == ["ada"]
    assert api.items(f"{gallery}/sightings")
    eventually(lambda: not api.items(f"{gallery}/sightings"))
    assert api.items("/v1/audit", action="identify")
    eventually(lambda: not api.items("/v1/audit", action="identify"))
    assert api.named(gallery, photo("ada", 0)) == ["ada"]


def test_the_crop_of_a_possible_goes_unless_it_is_confirmed(forgetful):
    api = forgetful
    gallery = api.new_gallery(sighting_retention_days=1)
    for twin in ("one", "other"):
        api.enrol(gallery, twin, photo("ada", 0), allow_conflict=True)
    confirmed, doubtful = (api.faces(gallery, photo("ada", 0))[0] for _ in range(2))
    assert (doubtful["decision"], doubtful["subject"]) == ("possible", None)
    api.post(f"{gallery}/sightings/{confirmed['id']}/review", json={"verdict": "confirmed"})

    def sighting(face):
        return api.get(f"{gallery}/sightings/{face['id']}").json()

    assert sighting(doubtful)["has_image"] and sighting(doubtful)["subject"] is None
    eventually(lambda: not sighting(doubtful)["has_image"])
    assert sighting(confirmed)["has_image"] and sighting(confirmed)["subject"]
