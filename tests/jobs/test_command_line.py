"""Big inputs go as jobs, and give what small ones give."""

import json
import signal
import subprocess

from tests.corpus import jpeg
from tests.jobs.footage import visits, zip_of
from tests.pictures import blank, orl_scene, photo
from tests.serving import eventually


def name_of(gallery):
    return gallery.rsplit("/")[-1]


def kinds_of_job(api, gallery):
    return [job["kind"] for job in api.items("/v1/jobs", gallery=name_of(gallery))]


def test_a_big_folder_is_enrolled_calibrated_and_rebuilt(server, api, gallery, tmp_path):
    for person in range(1, 8):
        folder = tmp_path / ("back\\slash" if person == 7 else f"Zoe\u0308 {person}")
        folder.mkdir()
        for image in range(6):
            (folder / f"{image}.jpg").write_bytes(jpeg(orl_scene(person, 0)) + bytes(image))
    (wall := tmp_path / "Zoe\u0308 1" / "wall.jpg").write_bytes(blank())
    done = server.run("enrol", name_of(gallery), tmp_path, "--allow-conflict")
    assert "Enrolled 7 of 7 people from 42 files; 1 refused." in done.stdout, done.stderr
    assert done.stderr == f"{wall}: No face was found.\n"
    names = {subject["name"] for subject in api.items(f"{gallery}/subjects")}
    assert {"Zoë 1", "back\\slash"} < names

    (tmp_path / "back\\slash").rename(tmp_path / "Nobody")
    done = server.run("calibrate", name_of(gallery), tmp_path)
    assert json.loads(done.stdout)["people"] == 6 and f"{wall}: No face" in done.stderr
    done = server.run("galleries", "rebuild", name_of(gallery), "--descriptor", "dct")
    assert "uses the descriptor dct" in done.stdout
    assert kinds_of_job(api, gallery) == ["rebuild", "calibrate", "import"]


def test_a_zip_is_enrolled(server, gallery, tmp_path):
    files = {"Staff/Ada/1.jpg": photo("ada", 0), "Staff/Bob/wall.jpg": blank()}
    (tmp_path / "staff.zip").write_bytes(zip_of(files))
    done = server.run("enrol", name_of(gallery), tmp_path / "staff.zip")
    assert (done.returncode, done.stderr) == (1, "Staff/Bob/wall.jpg: No face was found.\n")
    assert "Enrolled 1 of 2 people" in done.stdout


def test_a_big_file_is_identified_by_a_job(server, api, staff, tmp_path):
    (tmp_path / "big.mp4").write_bytes(visits(tmp_path, 2) + bytes(33 * 1024**2))
    done = server.run("identify", name_of(staff), tmp_path / "big.mp4", "--json")
    reply = json.loads(done.stdout)
    assert [face["subject"]["name"] for face in reply["faces"]] == ["Ada", "Ada"]
    assert kinds_of_job(api, staff) == ["identify"]
    assert len(server.run("jobs", "follow", reply["id"]).stdout.splitlines()) == 2
    assert "12 of 12 seconds" in server.run("jobs", "list", "--gallery", name_of(staff)).stdout


def test_ctrl_c_cancels_the_job_of_a_long_clip(server, api, staff, tmp_path):
    visits(tmp_path, 600)
    command = [*server.command, "identify", name_of(staff), tmp_path / "visits.mp4"]
    with subprocess.Popen(
        command,
        env=server.env,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as client:
        [job] = eventually(lambda: api.items("/v1/jobs", gallery=name_of(staff), state="running"))
        client.send_signal(signal.SIGINT)
        assert client.wait(20) != 0
    assert api.get(f"/v1/jobs/{job['id']}").json()["state"] == "cancelled"
