"""Galleries and subjects as resources, and what bad requests are told."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import exists, select

from app.store import clearing, galleries, subjects
from app.store.schema import metadata
from tests.pictures import photo


def test_a_gallerys_life(api):
    made = api.post("/v1/galleries", json={"name": "life"})
    assert made.status_code == 201
    assert (made.json()["descriptor"], made.json()["max_false_match_rate"]) == ("mrh", 0.003)
    assert api.post("/v1/galleries", json={"name": "life"}).json()["code"] == "gallery_exists"
    api.enrol("/v1/galleries/life", "ada", photo("ada", 0))
    assert api.delete("/v1/galleries/life").status_code == 204
    assert api.get("/v1/galleries/life").json()["code"] == "gallery_not_found"
    assert api.named(api.new_gallery(name="life"), photo("ada", 0)) == []


def test_a_lower_rate_tightens_the_threshold(api, staff):
    before = api.get(staff).json()["thresholds"], api.faces(staff, photo("ada", 2))[0]
    reply = api.patch(staff, json={"max_false_match_rate": 0.0001}).json()
    [after] = api.faces(staff, photo("ada", 2))
    assert reply["thresholds"] != before[0]
    assert after["thresholds"]["distance"] < before[1]["thresholds"]["distance"]


@pytest.mark.parametrize("change", [{"descriptor": "dct"}, {"augment": True}])
def test_a_gallery_changes_recipe_without_enrolling_again(api, staff, change):
    api.upload(f"{staff}/cohort", photo("eve", 0))
    [before] = api.faces(staff, photo("ada", 2))
    reply = api.patch(staff, json=change).json()
    assert reply.items() >= (change | {"rebuilding_to": None}).items()
    [after] = api.faces(staff, photo("ada", 2))
    assert after["candidates"][0]["subject"]["name"] == "Ada"
    assert after["raw_distance"] != before["raw_distance"]


def test_disabling_and_deleting_samples_take_a_subject_out_of_searches(api, staff):
    [ada] = api.items(f"{staff}/subjects", external_id="ada")
    path = f"{staff}/subjects/{ada['id']}"
    api.patch(path, json={"enabled": False})
    assert api.named(staff, photo("ada", 0)) == []
    api.patch(path, json={"enabled": True})
    assert api.named(staff, photo("ada", 0)) == ["ada"]
    for sample in api.items(f"{path}/samples"):
        assert api.get(f"{path}/samples/{sample['id']}/image").content.startswith(b"\xff\xd8")
        assert api.delete(f"{path}/samples/{sample['id']}").status_code == 204
    assert api.named(staff, photo("ada", 0)) == []
    assert api.get(path).json()["thumbnail_sample_id"] is None


def test_subjects_are_paged_and_filtered(api, gallery):
    path = f"{gallery}/subjects"
    made = [
        api.post(path, json={"external_id": f"E{n}", "name": f"Émile {n}"}).json() for n in range(7)
    ]
    assert api.items(path, limit=2) == made
    assert api.get(gallery).json()["subject_count"] == 7
    assert api.items(path, search="3 EMIL") == [made[3]]
    changed = api.patch(f"{path}/{made[1]['id']}", json={"metadata": {"floor": 2}}).json()
    assert api.items(path, updated_since=made[6]["updated_at"], limit=1) == [made[6], changed]
    assert api.patch(f"{path}/{made[1]['id']}", json={"external_id": "E2"}).status_code == 409
    assert api.post(path, json={"external_id": " E2 "}).status_code == 409


@pytest.mark.parametrize(
    ("body", "status", "named"),
    [
        (b'{"name": "a b"}', 422, "`name`"),
        (b'{"name": "a", "descripter": "mrh"}', 422, "`descripter`"),
        (b'{"name": "a", "descriptor": "neural"}', 422, "limen models fetch"),
        (b'{"name": "a", "descriptor": "pixels"}', 422, "mrh"),
        (b'{"name": "a", "max_false_match_rate": 3}', 422, "`max_false_match_rate`"),
        (b'{"name": "a", "max_false_match_rate": NaN}', 400, "not JSON"),
        (b"{'name': 'a'}", 400, "not JSON"),
        (b"", 400, "not JSON"),
        (b"[" * 33 + b"]" * 33, 422, "deeper than 32"),
        (b"[" * 100_000, 422, "deeper than 32"),
        (b" " * 2_000_000, 413, "1,048,576 bytes"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_json_gets_a_problem_that_names_the_cause(api, body, status, named):
    reply = api.post("/v1/galleries", content=body)
    assert (reply.status_code, reply.json()["status"]) == (status, status)
    assert reply.headers["content-type"] == "application/problem+json"
    assert named in reply.json()["detail"]
    assert api.get("/v1/galleries/a").status_code == 404


def test_json_is_read_as_curl_and_notepad_send_it(api):
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    reply = api.post("/v1/galleries", content='\ufeff{"name": "curl"}'.encode(), headers=headers)
    assert reply.status_code == 201


@pytest.mark.parametrize(
    ("request_", "status", "code"),
    [
        ({"files": {"files": b""}}, 422, "empty_file"),
        ({"files": {"files": b"%PDF-1.7 and so on"}}, 415, "unsupported_media"),
        ({"files": {"file": b"\xff\xd8"}}, 400, "malformed_form"),
        ({"files": {"top_k": (None, "3")}}, 422, "invalid_request"),
        (
            {"files": {"files": b"x"}, "data": {"captured_at": "2030-01-01T08:00"}},
            422,
            "invalid_request",
        ),
        ({"files": {"files": b"x"}, "data": {"source": "a\0b"}}, 422, "invalid_request"),
        ({"json": {"files": "a.jpg"}}, 415, "not_multipart"),
        (
            {"content": b"--x\r\n", "headers": {"Content-Type": "multipart/form-data; boundary=x"}},
            400,
            "malformed_form",
        ),
    ],
)
def test_a_bad_form_gets_a_problem(api, gallery, request_, status, code):
    reply = api.post(f"{gallery}/identify", **request_)
    assert (reply.status_code, reply.json()["code"]) == (status, code)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(exclude_categories=("Cc", "Cs")), max_size=40).filter(str.strip))
def test_any_text_is_found_again(api, text):
    gallery = api.new_gallery()
    made = api.post(f"{gallery}/subjects", json={"external_id": text}).json()
    assert api.items(f"{gallery}/subjects", external_id=text) == [made]
    api.delete(gallery)


def test_deleting_a_gallery_leaves_no_row_of_it_and_spares_the_others(server, api, staff):
    doomed = api.new_gallery()
    api.enrol(doomed, "ada", photo("ada", 0))
    assert api.named(doomed, photo("ada", 0)) == ["ada"]
    with closing(server.database()) as database:
        with database.write() as connection:
            gallery_id = galleries.named(connection, doomed.rsplit("/")[-1]).id
            for number in range(2 * clearing.ROWS_A_TRANSACTION):
                subjects.insert(connection, gallery_id, external_id=f"p{number}", name="P")
        assert api.delete(doomed).status_code == 204
        with database.read() as connection:
            assert not connection.scalar(select(exists().where(galleries.is_hidden)))
            for table in metadata.tables.values():
                if "gallery_id" in table.c:
                    assert not connection.scalar(
                        select(exists().where(table.c.gallery_id == gallery_id))
                    ), table.name
    assert api.get(doomed).status_code == 404
    assert api.named(staff, photo("ada", 0)) == ["ada"]


def test_requests_that_meet_a_deletion_succeed_or_find_no_gallery(api, staff):
    under_way = threading.Barrier(4, timeout=60)

    def first_refusal(route, **fields):
        def send():
            return api.upload(f"{staff}/{route}", photo("ada", 0), **fields)

        send().raise_for_status()
        under_way.wait()
        while (reply := send()).is_success:
            pass
        return reply.json()["code"]

    with ThreadPoolExecutor(3) as pool:
        callers = [pool.submit(first_refusal, "identify") for _ in range(2)]
        callers.append(pool.submit(first_refusal, "enrol", subject="ada", replace=True))
        under_way.wait()
        assert api.delete(staff).status_code == 204
    assert [caller.result() for caller in callers] == ["gallery_not_found"] * 3
