"""Keys: every route, walked with no key, the wrong role and another gallery's key."""

import re
import socket

import pytest

from app.api.factory import bare_app
from app.api.guard import guarded_router
from tests.pictures import photo
from tests.serving import Api

OPEN = {"check_health", "check_readiness"}
FOR_ALL = {
    "get_own_key",
    "get_info",
    "get_metrics",
    "list_galleries",
    "get_gallery",
    "preview_thresholds",
}
READ_SUBJECTS = {"list_subjects", "get_subject", "list_samples", "get_sample", "get_sample_image"}
JOBS = {"create_job", "list_jobs", "get_job", "list_job_results", "cancel_job", "delete_job"}
WATCH = {"list_cameras", "get_camera", "list_events", "stream_events"}
# Written out, not read from the routes, so that a route opened too wide fails here.
ALLOWED = {
    "identify": FOR_ALL | JOBS | {"identify", "verify", "compare", "detect"},
    "enrol": FOR_ALL
    | JOBS
    | READ_SUBJECTS
    | {"enrol", "detect", "create_subject", "update_subject", "delete_subject", "delete_sample"},
    "review": FOR_ALL
    | WATCH
    | READ_SUBJECTS
    | {"list_sightings", "export_sightings", "get_sighting", "get_sighting_image"}
    | {"review_sighting", "enrol_sighting"},
}
OPEN_TO_ANY_GALLERYS_ADMIN = (
    (FOR_ALL - {"get_gallery", "preview_thresholds"})
    | JOBS
    | WATCH
    | {
        *("compare", "detect", "create_gallery", "list_audit_entries", "export_audit_entries"),
    }
)
ROUTES = [
    (operation["operationId"], method, re.sub(r"\{\w+\}", "absent", path))
    for path, methods in bare_app().openapi()["paths"].items()
    for method, operation in methods.items()
]


def passed(client, refusal):
    """The operations that the client is not refused."""

    def status(method, path):
        with client.stream(method, path) as reply:  # the event stream's body has no end
            return reply.status_code

    return {name for name, method, path in ROUTES if status(method, path) != refusal}


@pytest.mark.parametrize("key", [None, "limen_wrong"])
def test_only_the_probes_answer_without_a_valid_key(server, key):
    assert passed(Api(server.url, key), 401) == OPEN


@pytest.mark.parametrize("role", ALLOWED)
def test_a_role_reaches_only_its_routes(api, role):
    assert passed(api.with_key(role), 403) == ALLOWED[role] | OPEN


def test_another_gallerys_key_reaches_nothing_in_this_one(api):
    assert passed(api.with_key("admin", ["other"]), 403) == OPEN_TO_ANY_GALLERYS_ADMIN | OPEN


def test_a_limited_key_sees_only_its_own_galleries_and_their_log(api, staff):
    own = api.new_gallery()
    name = own.rsplit("/")[-1]
    limited = api.with_key("admin", [name])
    assert [gallery["name"] for gallery in limited.items("/v1/galleries")] == [name]
    assert {entry["gallery"] for entry in limited.items("/v1/audit")} == {name}
    assert limited.items("/v1/audit", gallery=staff.rsplit("/")[-1]) == []
    assert limited.post("/v1/galleries", json={"name": "third"}).status_code == 403
    assert limited.get("/v1/me").json()["galleries"] == [name]

    # Nor does another gallery's id work under its own gallery's path.
    [face] = api.faces(staff, photo("ada", 2))
    subject = api.get(f"{staff}/subjects/{face['subject']['id']}").json()
    for path in (
        f"subjects/{subject['id']}",
        f"subjects/{subject['id']}/export",
        f"subjects/{subject['id']}/samples/{subject['thumbnail_sample_id']}/image",
        f"sightings/{face['id']}/image",
    ):
        assert api.get(f"{staff}/{path}").status_code == 200
        assert limited.get(f"{own}/{path}").status_code == 404


def test_a_key_is_stored_hashed_and_stops_at_once_when_revoked(server, api):
    issued = api.post("/v1/keys", json={"name": "door", "role": "identify"}).json()
    client = Api(server.url, issued["key"])
    assert client.get("/v1/me").json()["role"] == "identify"
    with server.database().read() as connection:
        assert issued["key"] not in str(connection.exec_driver_sql("SELECT * FROM api_keys").all())

    assert api.delete(f"/v1/keys/{issued['id']}").status_code == 204
    assert client.get("/v1/me").json()["code"] == "invalid_key"
    [listed] = [key for key in api.items("/v1/keys") if key["id"] == issued["id"]]
    assert listed["revoked_at"] and "key" not in listed


@pytest.mark.parametrize(("key", "size", "status"), [("wrong", 1000, 401), (None, 2 * 10**9, 413)])
def test_refusals_come_before_the_body(api, key, size, status):
    authorization = f"Bearer {key}" if key else api.headers["authorization"]
    head = (
        f"POST /v1/detect HTTP/1.1\r\nHost: limen\r\nAuthorization: {authorization}\r\n"
        f"Content-Type: multipart/form-data; boundary=x\r\nContent-Length: {size}\r\n\r\n"
    )
    with socket.create_connection((api.base_url.host, api.base_url.port), 5) as connection:
        connection.sendall(head.encode())
        assert connection.recv(12) == f"HTTP/1.1 {status}".encode()


def test_a_route_cannot_be_added_without_a_rule():
    with pytest.raises(TypeError, match="who may call it"):
        guarded_router("new").get("/new")(lambda: None)
