"""The outbox, as a list and as a stream."""

import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import psutil
import pytest

from app.store import events, galleries
from app.store.schema import new_id, now
from tests.listeners import EventStream
from tests.pictures import blank, clip, photo
from tests.serving import Server, eventually


def name_of(gallery):
    return gallery.rsplit("/")[-1]


def test_each_usable_face_is_one_event_and_only_a_match_has_a_name(api, staff):
    with EventStream(api, gallery=name_of(staff)) as stream:
        api.faces(staff, blank())
        [ada] = api.faces(staff, photo("ada", 2), source="gate\u2028<b>", reference="clip-7")
        [eve] = api.faces(staff, photo("eve", 0))
        api.enrol(staff, "twin", photo("bob", 0), photo("bob", 1), allow_conflict=True)
        [bob] = api.faces(staff, photo("bob", 0))
        seen = stream.wait_for(3)
    assert [e["type"] for e in stream.events] == ["face.match", "face.unknown", "face.possible"]
    assert [face["id"] for face in seen] == [ada["id"], eve["id"], bob["id"]]
    assert [face["subject"] for face in seen] == [ada["subject"], None, None]
    sighting = api.get(f"{staff}/sightings/{ada['id']}").json()
    for field in ("source", "reference", "seen_at", "box", "distance", "identification_id"):
        assert seen[0][field] == sighting[field]
    listed = api.items("/v1/events", gallery=name_of(staff), limit=2)
    assert [event["data"] for event in listed] == seen[::-1]


def test_a_retried_request_and_a_job_each_give_one_event(api, staff, tmp_path):
    with EventStream(api, gallery=name_of(staff)) as stream:
        for _ in range(2):
            api.faces(staff, photo("ada", 2), headers={"Idempotency-Key": name_of(staff)})
        video = clip(tmp_path / "bob.mp4", "bob")
        api.upload("/v1/jobs", video, kind="identify", gallery=name_of(staff)).raise_for_status()
        assert [face["subject"]["name"] for face in stream.wait_for(2)] == ["Ada", "Bob"]


def test_an_unannounced_search_is_recorded_but_makes_no_event(api, staff, tmp_path):
    api.faces(staff, photo("ada", 2), announce=False)
    fields = {"kind": "identify", "gallery": name_of(staff), "announce": False}
    api.upload("/v1/jobs", clip(tmp_path / "bob.mp4", "bob"), **fields).raise_for_status()
    eventually(lambda: len(api.items(f"{staff}/sightings")) == 2, 60)
    assert api.items("/v1/events", gallery=name_of(staff)) == []


def test_a_stream_resumes_with_nothing_lost_or_repeated(api, staff):
    with EventStream(api, gallery=name_of(staff)) as first, ThreadPoolExecutor(4) as pool:
        searches = [pool.submit(api.faces, staff, photo("ada", 2)) for _ in range(16)]
        first.wait_for(3)
        first.__exit__()
    resuming = {"Last-Event-ID": str(first.events[-1]["position"])}
    with EventStream(api, resuming, gallery=name_of(staff), after=0) as second:
        [last] = api.faces(staff, photo("bob", 2))
        second.wait_for(17 - len(first.events))
    both = first.events + second.events
    expected = [search.result()[0]["id"] for search in searches] + [last["id"]]
    assert sorted(event["data"]["id"] for event in both) == sorted(expected)
    assert both == sorted(both, key=lambda event: event["position"])


def test_an_event_that_commits_late_comes_after_those_already_seen(server, api, staff):
    early_id = new_id()
    with EventStream(api, gallery=name_of(staff)) as stream, closing(server.database()) as database:
        api.faces(staff, photo("eve", 0))
        [first] = stream.wait_for(1)
        with database.write() as connection:
            gallery_id = galleries.named(connection, name_of(staff)).id
            late = {"id": early_id, "face_id": "late", "decision": "unknown", "facts": first}
            events.insert(connection, [late | {"gallery_id": gallery_id, "created_at": now()}])
        assert stream.wait_for(2)[1]["id"] == "late"


def test_a_key_gets_its_own_galleries_until_it_is_revoked(api, staff):
    other = api.new_gallery()
    limited = api.with_key("review", [name_of(staff)])
    assert limited.get("/v1/events", params={"gallery": name_of(other)}).status_code == 403
    with EventStream(limited, decision="unknown", source=["a", "b"]) as stream:
        api.faces(other, photo("eve", 0), source="a")
        api.faces(staff, photo("ada", 2), source="a")
        api.faces(staff, photo("eve", 0), source="c")
        [wanted] = api.faces(staff, photo("eve", 0), source="b")
        assert [face["id"] for face in stream.wait_for(1)] == [wanted["id"]]
        assert len(limited.items("/v1/events")) == 3

        api.delete(f"/v1/keys/{limited.get('/v1/me').json()['id']}").raise_for_status()
        api.faces(staff, photo("eve", 0), source="b")
        assert stream.ended.wait(20) and len(stream.events) == 1


@pytest.mark.parametrize("erased", ["subject", "gallery"])
def test_erasure_takes_the_events_with_it(server, api, staff, erased):
    [ada], _ = api.faces(staff, photo("ada", 2)), api.faces(staff, photo("bob", 2))
    eventually(lambda: len(api.items("/v1/events", gallery=name_of(staff))) == 2)
    export = io.BytesIO(api.get(f"{staff}/subjects/{ada['subject']['id']}/export").content)
    [held] = json.loads(zipfile.ZipFile(export).read("subject.json"))["events"]
    assert held["data"]["id"] == ada["id"]
    api.delete(f"{staff}/subjects/{ada['subject']['id']}" if erased == "subject" else staff)
    left = [e["data"]["subject"]["name"] for e in api.items("/v1/events", gallery=name_of(staff))]
    assert left == (["Bob"] if erased == "subject" else [])
    with closing(server.database()) as database, database.read() as connection:
        assert ada["id"] not in str(connection.execute(events.table.select()).all())


def test_streams_take_no_thread_each_and_do_not_hold_up_a_stop(tmp_path):
    hasty = {"housekeeping_interval_s": 0.1, "event_retention_hours": 3 / 3600}
    server = Server(tmp_path, shutdown_timeout_s=600, max_event_streams=80, **hasty)
    with ExitStack() as stack, server:
        streams = [stack.enter_context(EventStream(server.api)) for _ in range(80)]
        server.api.faces(server.api.new_gallery(), photo("eve", 0))
        assert all(stream.wait_for(1) for stream in streams)
        assert psutil.Process(server.process.pid).num_threads() < 80
        assert server.api.get("/v1/events/stream").json()["code"] == "too_many_streams"
        eventually(lambda: not server.api.items("/v1/events"))
        assert server.stop() == 0
    assert '"level": "error"' not in server.log
