import pytest

from tests.pictures import photo
from tests.serving import eventually


class Camera:
    def __init__(self, api, gallery, url, **fields):
        self.api, name = api, gallery.rsplit("/")[-1]
        reply = api.post("/v1/cameras", json={"name": name, "gallery": name, "url": url} | fields)
        assert reply.status_code == 201, reply.text
        self.id = reply.json()["id"]
        self.path = f"/v1/cameras/{self.id}"

    @property
    def status(self):
        return self.api.get(self.path).json()["status"]

    def reaches(self, state):
        return eventually(lambda: (now := self.status)["state"] == state and now, 60)

    def fails_with(self, code):
        eventually(lambda: (self.status["last_error"] or {}).get("code") == code, 60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.api.delete(self.path)


@pytest.fixture(scope="session")
def add_camera():
    return Camera


@pytest.fixture(scope="session")
def new_staff():
    """Like `staff`, for a server of a test's own."""

    def make(api, **fields):
        gallery = api.new_gallery(**fields)
        for name in ("ada", "bob"):
            api.enrol(gallery, name, photo(name, 0), photo(name, 1), name=name.title())
        return gallery

    return make
