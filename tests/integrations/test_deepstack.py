"""The DeepStack API, through the real `deepstack-python` and as other clients call it."""

import httpx
import pytest
from deepstack.core import DeepstackException, DeepstackFace

from tests.pictures import HEIGHT, WIDTH, blank, group_photo, photo
from tests.serving import Api, Server

FACE = "/v1/vision/face"
LISTED = "127.0.0.2"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    settings = {"deepstack_gallery": "home", "deepstack_allow": f"192.0.2.0/24, {LISTED}"}
    with Server(tmp_path_factory.mktemp("deepstack"), **settings) as server:
        yield server


@pytest.fixture(scope="module")
def keyless(service):
    """From a listed address."""
    transport = httpx.HTTPTransport(local_address=LISTED)
    with httpx.Client(base_url=service.url, transport=transport, timeout=60) as client:
        yield client


@pytest.fixture
def client(service, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    service.api.delete("/v1/galleries/home")
    new = {"name": "hub", "role": "admin", "galleries": ["home"]}
    key = service.api.post("/v1/keys", json=new).json()["key"]
    return DeepstackFace("127.0.0.1", service.api.base_url.port, key, timeout=60)


def test_deepstack_python_registers_lists_detects_and_recognises(client):
    assert client.get_registered_faces() == []
    assert client.register("Zoë", photo("ada", 0)) == "face added"
    assert client.register("Zoë", photo("ada", 1)) == "face updated"
    assert client.register("Bob", photo("bob", 0)) == "face added"
    assert client.get_registered_faces() == ["Bob", "Zoë"]
    assert len(client.detect(group_photo("ada", "eve"))) == 2
    assert client.recognize(blank()) == []

    known, stranger = sorted(client.recognize(group_photo("ada", "eve")), key=lambda p: p["x_min"])
    assert known["userid"] == "Zoë" and 0.67 <= known["confidence"] <= 1
    assert (
        0 <= known["x_min"] < known["x_max"] <= WIDTH
        and 0 <= known["y_min"] < known["y_max"] <= HEIGHT
    )
    assert (stranger["userid"], stranger["confidence"]) == ("unknown", 0)
    for number in range(5):
        assert [face["userid"] for face in client.recognize(photo("eve", number))] == ["unknown"]
    with pytest.raises(DeepstackException, match="400"):
        client.register("Nobody", blank())


def test_only_a_match_gets_a_name_and_a_threshold_only_tightens(service, client, keyless):
    def userids(**fields):
        reply = keyless.post(f"{FACE}/recognize", files={"image": photo("ada", 2)}, data=fields)
        return [face["userid"] for face in reply.json()["predictions"]]

    files = {"first": ("a.jpg", photo("ada", 0)), "second": ("b.jpg", photo("ada", 1))}
    keyless.post(f"{FACE}/register", files=files, data={"userid": "Ada", "surplus": "1"})
    assert service.api.items("/v1/galleries/home/subjects")[0]["sample_count"] == 2
    assert userids(api_key="") == userids(min_confidence="0,6") == ["Ada"]
    assert userids(min_confidence="0.99") == ["unknown"]

    twins = (photo("ada", 0), photo("ada", 1))
    service.api.enrol("/v1/galleries/home", "Twin", *twins, allow_conflict=True)
    assert userids(min_confidence="0") == ["unknown"]
    for _ in range(2):
        assert keyless.post(f"{FACE}/delete", data={"userid": "Twin"}).json()["success"]
    assert userids() == ["Ada"]


def test_match_puts_one_person_above_the_usual_threshold_and_two_below(client, keyless):
    def similarity(other):
        files = {"image1": photo("ada", 0), "image2": other}
        return keyless.post(f"{FACE}/match", files=files).json()["similarity"]

    assert similarity(photo("ada", 1)) >= 0.67 > similarity(photo("eve", 0))


@pytest.mark.parametrize(
    ("route", "files", "fields", "error"),
    [
        ("/recognize", {"image": b"text"}, {}, "invalid image"),
        ("/recognize", {}, {}, "No valid image file found"),
        ("", {"image": blank()}, {"min_confidence": "x"}, "Invalid value for min_confidence"),
        (
            "",
            {"image": blank()},
            {"min_confidence": "45"},
            "min_confidence cannot be greater than 1",
        ),
        ("/register", {"image": blank()}, {"userid": "A"}, "no face detected"),
        ("/register", {"image": blank()}, {}, "userid not specified"),
        ("/register", {"image": blank()}, {"userid": " UNKNOWN"}, "stands for a stranger"),
        ("/match", {"image1": blank()}, {}, "expected two image files, only one found"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_have_deepstacks_shape(keyless, route, files, fields, error):
    reply = keyless.post(FACE + route, files=files, data=fields)
    assert (reply.status_code, reply.json()["success"]) == (400, False)
    assert error in reply.json()["error"]


def test_every_spelling_of_a_path_answers_at_once_with_a_length(service, keyless):
    for path in (f"{FACE}/list/", f"/{FACE}/list", "/v1/vision/custom/list"):
        reply = keyless.post(service.url + path)
        assert reply.json()["success"] and "content-length" in reply.headers
    anyone = Api(service.url, None)
    assert anyone.get("/v1/server/status/ping").json()["success"]
    assert anyone.get("/v1/status/updateavailable").json()["updateAvailable"] is False


def test_without_a_key_only_a_listed_program_is_admitted(service, keyless):
    def status(key):
        return Api(service.url, None).post(f"{FACE}/list", data={"api_key": key}).status_code

    def key(role, galleries=None):
        return service.api.with_key(role, galleries).headers["authorization"].split()[1]

    assert [status(""), status("wrong"), status(key("enrol"))] == [401, 401, 200]
    assert [status(key("identify")), status(key("admin", ["other"]))] == [403, 403]
    assert keyless.post(f"{FACE}/list", data={"api_key": "wrong"}).status_code == 401
    assert keyless.post(f"{FACE}/list", headers={"Origin": "https://a.example"}).status_code == 401
    assert keyless.get("/v1/galleries").status_code == 401


def test_it_is_off_by_default(api):
    assert api.post(f"{FACE}/list").status_code == api.get("/v1/status/ping").status_code == 404
