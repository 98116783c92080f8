"""Cameras on real streams."""

import io
import signal

import psutil
import pytest
from PIL import Image

from app.evaluation.footage import door_boxes
from app.faces.box import Box
from tests.corpus import shared_data
from tests.door import DOOR_FPS, enrol_door
from tests.listeners import EventStream, free_port
from tests.pictures import HEIGHT, WIDTH, clip
from tests.serving import Server, eventually
from tests.streams import Loopback, MjpegCamera, Quiet, RtspServer


def who(faces):
    return [face["subject"]["name"] if face["subject"] else face["decision"] for face in faces]


@pytest.mark.parametrize(
    "fields",
    [
        *({"url": url} for url in ("file:///clip.mp4", "/dev/video0", "concat:a|b", "rtsp://")),
        {"url": "rtsp://admin:hunter2/x@127.0.0.1/1"},
        {"zone": {"x": 0.5, "y": 0, "width": 0.6, "height": 1}},
        {"zone": {"x": 100, "y": 50, "width": 300, "height": 200}},
    ],
)
def test_a_bad_camera_is_refused(api, gallery, fields):
    new = {"name": "a", "gallery": gallery.rsplit("/")[-1], "url": "rtsp://127.0.0.1/1"}
    reply = api.post("/v1/cameras", json=new | {"enabled": False} | fields)
    assert reply.status_code == 422 and "hunter2" not in reply.text


def test_a_pass_is_one_event_and_only_inside_the_zone(api, staff, add_camera):
    left = {"x": 0, "y": 0, "width": 0.5, "height": 1}
    with (
        MjpegCamera() as view,
        add_camera(api, staff, view.url, zone=left) as camera,
        EventStream(api, gallery=staff.rsplit("/")[-1]) as stream,
    ):
        assert camera.reaches("live")["width"] == 2 * WIDTH
        view.show("ada", "bob")
        [ada] = stream.wait_for(1)
        assert (ada["camera_id"], ada["source"]) == (camera.id, staff.rsplit("/")[-1])
        assert Image.open(io.BytesIO(api.get(f"{camera.path}/picture").content)).height == HEIGHT
        assert view.viewers == 1

        view.show("eve", "bob")
        assert who(stream.wait_for(2)) == ["Ada", "unknown"]
        assert camera.status["fps"] > 0 and camera.status["searched_fps"] > 0
        view.show("ada", "bob")
        api.patch(camera.path, json={"zone": None}).raise_for_status()
        assert who(stream.wait_for(3)) == ["Ada", "unknown", "Bob"]
        assert api.get(f"{staff}/sightings/{ada['id']}/image").status_code == 200
        assert len(api.items(f"{staff}/sightings")) == 2

        assert (
            api.patch(camera.path, json={"enabled": False}).json()["status"]["state"] == "disabled"
        )
        eventually(lambda: view.viewers == 0)
        assert api.get(f"{camera.path}/picture").headers["content-type"] == "image/jpeg"


def test_an_rtsp_camera_logs_in_and_recovers(server, api, staff, add_camera, tmp_path):
    clip(tmp_path / "ada.mp4", "ada")
    rtsp = RtspServer(tmp_path / "ada.mp4", login="viewer:hunter2/#")
    with EventStream(api, gallery=staff.rsplit("/")[-1]) as stream:
        with rtsp:
            camera = add_camera(api, staff, rtsp.url(login="viewer:hunter2"), cooldown_s=0)
            camera.fails_with("camera_login_refused")
            shown = api.patch(camera.path, json={"url": rtsp.url(login="viewer:hunter2%2F%23")})
            api.patch(camera.path, json={"url": shown.json()["url"]}).raise_for_status()
            assert who(stream.wait_for(1))[0] == "Ada"
        camera.fails_with("camera_unreachable")
        refused = api.get(f"{camera.path}/picture")
        assert (refused.status_code, refused.json()["code"]) == (503, "camera_unreachable")
        before = len(stream.events)
        with rtsp, camera:
            assert who(stream.wait_for(before + 1))[-1] == "Ada"
            replies = api.get(camera.path).text + api.get("/v1/audit").text + refused.text
    assert "hunter2" not in replies + server.log


def test_a_page_or_a_playlist_is_no_stream(api, gallery, add_camera):
    asked = set()

    class Playlist(Quiet):
        def do_GET(self):
            asked.add(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\npart.ts\n")

    with Loopback(Playlist) as site, add_camera(api, gallery, f"{site.url}/live.m3u8") as camera:
        camera.fails_with("camera_not_a_stream")
    assert asked == {"/live.m3u8"}


def test_one_replica_watches_and_another_takes_over(tmp_path, new_staff, add_camera):
    settings = {"takeover_s": 3, "camera_timeout_s": 2, "camera_workers": 1}
    with Server(tmp_path / "a", **settings) as first, MjpegCamera() as view, MjpegCamera() as other:
        staff = new_staff(first.api)
        idle = set(first.workers())
        camera = add_camera(first.api, staff, view.url, cooldown_s=600)
        neighbour = add_camera(first.api, staff, other.url, name="neighbour")
        add_camera(first.api, staff, f"rtsp://127.0.0.1:{free_port()}/", name="broken")
        with Server(tmp_path / "b", **first.settings | {"max_cameras": 1}) as second:
            camera.api = second.api
            with EventStream(second.api) as stream:
                view.show("ada")
                other.frozen = True
                assert who(stream.wait_for(1)) == ["Ada"]
                neighbour.fails_with("camera_timeout")
                assert camera.status["last_error"] is None and view.viewers == 1

                for _ in range(2):
                    before = camera.status["last_error"]
                    [watcher] = set(first.workers()) - idle
                    watcher.kill()
                    eventually(lambda before=before: camera.status["last_error"] != before)
                    assert camera.reaches("live")["last_error"]["code"] == "decoder_crashed"
                eventually(lambda: len(set(first.workers()) - idle) == 2)

                watchers = first.workers()
                first.stop(signal.SIGKILL)
                eventually(lambda: not any(map(is_alive, watchers)))
                view.show("ada", "bob")
                assert who(stream.wait_for(2)) == ["Ada", "Bob"]
                assert view.viewers == 1


def is_alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def test_the_door_played_live_names_whom_the_upload_names(neural_server, add_camera):
    api, folder = neural_server.api, shared_data("chokepoint")
    rtsp, gallery = RtspServer(folder / "door.mp4"), api.new_gallery()
    enrol_door(api, gallery, folder)
    uploaded = set(api.named(gallery, (folder / "door.mp4").read_bytes()))
    assert len(uploaded) >= 20
    with rtsp, add_camera(api, gallery, rtsp.url()) as camera:
        camera.fails_with("camera_ended")

    def named():
        events = api.items("/v1/events", source=gallery.rsplit("/")[-1], decision="match")
        return [(event["data"]["subject"]["external_id"], event["data"]) for event in events]

    # An early look may name someone whom the whole track's frames do not.
    eventually(lambda: dict(named()).keys() >= uploaded)
    assert len(named()) == len(dict(named()))
    labelled = door_boxes(folder)
    for person, face in named():
        frame = round(face["time_s"] * DOOR_FPS)
        near = [box for number, box in labelled[person].items() if abs(number - frame) <= 5]
        assert any(box.overlap(Box(**face["box"])) > 0.4 for box in near), person
