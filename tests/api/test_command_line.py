import json
import subprocess
import sys

import av
import numpy as np
import pytest
from PIL import Image

from tests.pictures import blank, clip, photo
from tests.serving import Api


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def has_green(pixels):
    red, green, _ = np.moveaxis(np.asarray(pixels, int), -1, 0)
    return (green - red > 80).sum() > 200


def test_a_folder_is_enrolled_and_again_adds_nothing(server, tmp_path):
    write(tmp_path / "Zoe\u0308" / "1.jpg", photo("ada", 0))
    write(tmp_path / "Zoe\u0308" / "more" / "2.JPG", photo("ada", 1))
    write(tmp_path / "Zoe\u0308" / ".DS_Store", b"clutter")
    write(tmp_path / "[red]Bob" / "1.jpg", photo("bob", 0))
    write(tmp_path / "[red]Bob" / "Thumbs.db", b"clutter")
    write(tmp_path / "[red]Bob" / "wall.jpg", blank())
    for _ in range(2):
        done = server.run("enrol", "folder", tmp_path)
        assert done.returncode == 0, done.stderr
        assert "Enrolled 2 of 2 people from 3 files; 1 refused." in done.stdout
        assert "wall.jpg: No face was found." in done.stderr
    subjects = server.api.items("/v1/galleries/folder/subjects")
    assert {s["name"]: s["sample_count"] for s in subjects} == {"Zoë": 2, "[red]Bob": 1}
    assert "[red]Bob" in server.run("identify", "folder", tmp_path / "[red]Bob" / "1.jpg").stdout


def test_identify_goes_on_past_a_bad_file(server, staff, tmp_path):
    files = write(tmp_path / "notes.txt", b"text"), write(tmp_path / "a.jpg", photo("ada", 2))
    done = server.run("identify", staff.rsplit("/")[-1], *files, "--json")
    assert done.returncode == 1 and "notes.txt: The file is" in done.stderr
    reply = json.loads(done.stdout)
    assert (reply["file"], reply["faces"][0]["subject"]["name"]) == (str(files[1]), "Ada")


def test_draw_marks_an_image_and_a_clip(server, staff, tmp_path):
    clip(tmp_path / "walk.mp4", "ada")
    files = write(tmp_path / "still.jpg", photo("ada", 2)), tmp_path / "walk.mp4"
    done = server.run("identify", staff.rsplit("/")[-1], *files, "--draw", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    assert has_green(Image.open(tmp_path / "out" / "still-faces.jpg"))
    with av.open(tmp_path / "out" / "walk-faces.mp4") as drawn:
        marked = [has_green(frame.to_image()) for frame in drawn.decode(video=0)]
    assert len(marked) == 20 and sum(marked) >= 15


def test_keys_are_made_listed_and_revoked(server):
    key = server.run("keys", "create", "lobby", "--role", "review", "--gallery", "a").stdout.strip()
    own = Api(server.url, key).get("/v1/me").json()
    assert (own["role"], own["galleries"]) == ("review", ["a"])
    assert own["id"] in server.run("keys", "list").stdout
    assert server.run("keys", "revoke", own["id"]).returncode == 0
    assert Api(server.url, key).get("/v1/me").status_code == 401


def test_a_refusal_is_one_line(server, tmp_path):
    done = server.run("identify", "absent", write(tmp_path / "a.jpg", photo("ada", 0)))
    assert (done.returncode, done.stderr) == (1, "limen: There is no gallery named 'absent'.\n")


@pytest.mark.parametrize(
    ("module", "heavy"),
    [
        ("app.cli.main", {"numpy", "fastapi", "sqlalchemy", "httpx", "pydantic"}),
        ("app.api.factory", {"cv2", "av", "PIL", "openvino", "sklearn"}),
    ],
)
def test_heavy_libraries_stay_out(module, heavy):
    code = f"import sys, {module}; print(*sys.modules)"
    assert not heavy & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
