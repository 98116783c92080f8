"""SQL is the truth: across restarts, crashes, replicas, backups, new models and a full disk."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from alembic import command

from app.store import galleries, samples, templates
from app.store.migrate import alembic_config
from benchmarks.crashes import crash_repeatedly
from tests.corpus import jpeg, models_dir
from tests.pictures import orl_scene, photo
from tests.serving import LIMEN, Api, Server, eventually


def stock(api):
    gallery = api.new_gallery(name="staff")
    for name in ("ada", "bob"):
        api.enrol(gallery, name, photo(name, 0), photo(name, 1))
    api.upload(f"{gallery}/cohort", photo("eve", 4)).raise_for_status()
    return gallery


def answers(api, gallery):
    faces = [api.faces(gallery, photo(name, 2))[0] for name in ("ada", "bob", "eve")]
    return [(face["decision"], face["subject"], round(face["distance"], 4)) for face in faces]


def test_the_migrations_make_exactly_the_tables(server):
    with closing(server.database()) as database, database.read() as connection:
        command.check(alembic_config(connection))


def test_acknowledged_writes_survive_kill_9(tmp_path):
    assert crash_repeatedly(tmp_path, kills=3)["acknowledged"] > 10


def test_a_second_process_on_the_store_sees_each_change_at_once(server, api, staff, tmp_path):
    url = server.settings["database_url"]
    with Server(tmp_path, data_dir=server.data_dir, database_url=url) as second:
        assert second.api.named(staff, photo("eve", 0)) == []
        eve = api.enrol(staff, "eve", photo("eve", 0))
        assert second.api.named(staff, photo("eve", 0)) == ["eve"]
        api.delete(f"{staff}/subjects/{eve['id']}")
        # As if the second had been away for longer than tombstones are kept.
        with closing(server.database()) as database, database.write() as connection:
            row = galleries.named(connection, staff.rsplit("/")[-1])
            templates.forget_tombstones(connection, row.id, row.revision)
        assert second.api.named(staff, photo("eve", 0)) == []
    (server.data_dir / "service.url").write_text(server.url)


def test_a_restored_backup_gives_the_same_answers(tmp_path):
    backup = tmp_path / "limen.backup"
    with Server(tmp_path / "old", database_url=None) as old:
        gallery = stock(old.api)
        key = old.api.post("/v1/keys", json={"name": "door", "role": "identify"}).json()["key"]
        before = answers(old.api, gallery)
        lists = {path: old.api.items(path) for path in (f"{gallery}/sightings", "/v1/audit")}
        assert old.run("backup", backup).returncode == 0
        assert "never overwrites" in old.run("backup", backup).stderr
        assert "holds data already" in old.run("restore", backup).stderr
    assert not backup.stat().st_mode & 0o077

    new = Server(tmp_path / "new")
    cut = tmp_path / "cut"
    cut.write_bytes(backup.read_bytes()[:100_000])
    assert "is damaged" in new.run("restore", cut).stderr
    assert new.run("restore", backup).returncode == 0
    with new:
        assert new.api.items(f"{gallery}/sightings") == lists[f"{gallery}/sightings"]
        assert new.api.items("/v1/audit")[1:] == lists["/v1/audit"]
        assert answers(Api(new.url, key), gallery) == before
        new.api.enrol(gallery, "eve", photo("eve", 0))
        assert new.api.named(gallery, photo("eve", 0)) == ["eve"]


def test_templates_of_an_older_model_are_rebuilt_and_never_compared(tmp_path):
    with Server(tmp_path) as server:
        gallery = stock(server.api)
        before, version = answers(server.api, gallery), server.api.get(gallery).json()["version"]
        server.stop()
        with closing(server.database()) as database, database.write() as connection:
            connection.execute(galleries.table.update().values(version="0"))
            older = {"model": "mrh/haar/0", "data": b"of another shape"}
            connection.execute(templates.table.update().values(older))
            connection.execute(samples.features_table.update().values(older))
        after = answers(server.start().api, gallery)
        assert server.api.get(gallery).json()["version"] == version
    assert [answer[:2] for answer in after] == [answer[:2] for answer in before]
    assert [a[2] for a in after] == pytest.approx([a[2] for a in before], abs=0.03)


def test_a_gallery_keeps_its_tier_and_answers_503_when_its_models_have_gone(tmp_path):
    with Server(tmp_path) as server:
        built_in = stock(server.api)
        before = answers(server.api, built_in)
        models = shutil.copytree(models_dir(), server.data_dir / "models")
        api = server.restart().api
        assert answers(api, built_in) == before
        assert api.patch(built_in, json={"descriptor": "neural"}).json()["detector"] == "yunet"
        assert api.named(built_in, photo("ada", 2)) == ["ada"]

        models.rename(tmp_path / "elsewhere")
        api = server.restart().api
        refusal = api.upload(f"{built_in}/identify", photo("ada", 2))
        assert refusal.status_code == 503 and "limen models fetch" in refusal.json()["detail"]
        [ada] = api.items(f"{built_in}/subjects", external_id="ada")
        assert api.delete(f"{built_in}/subjects/{ada['id']}").status_code == 204


def test_a_full_disk_gives_507_and_the_service_recovers(tmp_path):
    # The service gets a 24 MB file system of its own, which only it can see.
    script = 'mkdir -p data && mount -t tmpfs -o size=24m,mode=700 tmpfs data && exec "$@"'
    confined = ("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh")
    if not shutil.which("unshare") or subprocess.call([*confined, "true"], cwd=tmp_path):
        pytest.skip("needs a mount namespace")
    with Server(tmp_path, command=(*confined, *LIMEN), database_url=None) as server:
        api = server.api
        gallery = stock(api)
        ballast = Path(f"/proc/{server.process.pid}/root{server.data_dir}/ballast")
        with pytest.raises(OSError, match="No space"):
            ballast.write_bytes(bytes(24 * 1024**2))

        refusals = [
            api.upload(f"{gallery}/identify", photo("ada", 2)),
            api.upload(f"{gallery}/identify", photo("ada", 2) + bytes(6_000_000)),
            api.upload(f"{gallery}/enrol", photo("eve", 0), subject="eve"),
        ]
        assert [(r.status_code, r.json()["code"]) for r in refusals] == [(507, "storage_full")] * 3
        assert len(api.items(f"{gallery}/subjects")) == 2

        ballast.unlink()
        assert api.named(gallery, photo("ada", 2)) == ["ada"]
        assert len(api.items("/v1/audit", action="identify")) == 1


def test_enrolments_during_a_rebuild_all_hold(api, gallery):
    def enrolled(person):
        file, fields = jpeg(orl_scene(person, 0)), {"subject": person, "allow_conflict": True}
        reply = api.upload(f"{gallery}/enrol", file, **fields)
        assert reply.is_success or reply.json()["code"] == "gallery_rebuilt"
        return reply.is_success

    assert all(enrolled(person) for person in range(1, 21))
    with ThreadPoolExecutor(1) as pool:
        changes = [
            pool.submit(api.patch, gallery, json={"descriptor": descriptor})
            for descriptor in ("dct", "mrh", "dct")
        ]
        for person in range(21, 41):
            eventually(partial(enrolled, person))
    assert all(change.result().is_success for change in changes)
    [face] = api.faces(gallery, photo("ada", 0), top_k=100)
    assert len(face["candidates"]) == api.get(gallery).json()["subject_count"] == 40
