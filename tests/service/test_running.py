"""Starting, stopping, limits, and what happens when a worker fails."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.corpus import models_dir
from tests.pictures import clip, group_photo, photo
from tests.serving import Api, Server, eventually


@pytest.fixture(scope="module")
def tight(tmp_path_factory):
    limits = {
        "workers": 1,
        "queue_size": 1,
        "stall_timeout_s": 3,
        "max_upload_bytes": 300_000,
        "max_files": 3,
        "max_pixels": 250_000,
        "max_clip_s": 1,
        "max_faces_per_frame": 2,
        "max_samples_per_subject": 2,
    }
    with Server(tmp_path_factory.mktemp("tight"), **limits) as server:
        yield server


def frozen_worker(server):
    """A stopped process is what a hung decoder looks like from outside."""
    server.api.upload("/v1/detect", photo("ada", 0)).raise_for_status()
    [worker] = server.workers()
    worker.suspend()
    return worker


def await_uploads(server, count):
    eventually(lambda: f"limen_uploads_in_progress {count}.0" in server.api.get("/metrics").text)


def test_each_limit_is_named_when_it_is_passed(tight, tmp_path):
    def refusal(*files):
        reply = tight.api.upload("/v1/detect", *files)
        assert reply.status_code == 413
        return reply.json()["code"]

    assert refusal(bytes(300_001)) == "body_too_large"
    assert refusal(*[photo("ada", 0)] * 4) == "too_many_files"
    assert refusal(group_photo(*["ada"] * 4)) == "too_many_pixels"
    assert refusal(group_photo("ada", "bob", "eve")) == "too_many_faces"
    assert refusal(clip(tmp_path / "a.mp4", "ada")) == "clip_too_long"
    undeclared = tight.api.post("/v1/galleries", content=(b" " * 65536 for _ in range(20)))
    assert undeclared.json()["code"] == "body_too_large"

    gallery = tight.api.new_gallery()
    three = [photo("ada", n) for n in range(3)]
    reply = tight.api.upload(f"{gallery}/enrol", *three, subject="ada")
    assert reply.json()["code"] == "too_many_samples"
    assert tight.api.items(f"{gallery}/subjects") == []


def test_behind_a_hung_decoder_the_queue_is_bounded_and_only_its_request_fails(tight):
    frozen_worker(tight)
    with ThreadPoolExecutor(2) as pool:
        hung = pool.submit(tight.api.upload, "/v1/detect", photo("ada", 0))
        await_uploads(tight, 1)
        queued = pool.submit(tight.api.upload, "/v1/detect", photo("ada", 0))
        await_uploads(tight, 2)
        refused = tight.api.upload("/v1/detect", photo("ada", 0))
        assert (refused.status_code, refused.headers["retry-after"]) == (503, "2")
        assert tight.api.get("/healthz").is_success and tight.api.get("/readyz").is_success
    assert hung.result().json()["code"] == "decoder_stalled"
    assert len(queued.result().json()["faces"]) == 1


def test_a_crashed_decoder_fails_its_request_alone(tight):
    worker = frozen_worker(tight)
    with ThreadPoolExecutor(1) as pool:
        doomed = pool.submit(tight.api.upload, "/v1/detect", photo("ada", 0))
        await_uploads(tight, 1)
        worker.kill()
    assert doomed.result().json()["code"] == "decoder_crashed"
    assert tight.api.upload("/v1/detect", photo("ada", 0)).status_code == 200


def test_first_start_makes_a_private_key_and_sigterm_lets_a_request_finish(tmp_path):
    server = Server(tmp_path, admin_key=None, max_requests_per_minute=60)
    server.data_dir.mkdir(mode=0o755)
    server.start()
    try:
        key = server.run("keys", "admin").stdout.strip()
        assert f"Admin key: {key}" in server.output and "mrh descriptor" in server.output
        assert not any(path.stat().st_mode & 0o077 for path in tmp_path.glob("data/**/*"))
        assert not server.data_dir.stat().st_mode & 0o077
        server.api = Api(server.url, key)
        hasty = server.api.with_key("identify")
        replies = [hasty.get("/v1/me") for _ in range(70)]
        assert replies[59].status_code == 200
        assert any(r.status_code == 429 and r.headers["retry-after"] == "1" for r in replies)

        worker = frozen_worker(server)
        with ThreadPoolExecutor(1) as pool:
            last = pool.submit(server.api.upload, "/v1/detect", photo("ada", 0))
            await_uploads(server, 1)
            server.process.send_signal(signal.SIGTERM)
            worker.resume()
        assert last.result().status_code == 200
        assert server.process.wait(20) == 0 and not worker.is_running()
        server.start()
        assert Api(server.url, key).get("/v1/me").is_success and key not in server.output
    finally:
        server.stop()


@pytest.mark.parametrize(
    ("setting", "told"),
    [
        (
            {"databse_url": "x"},
            "LIMEN_DATABSE_URL is not a setting of Limen. Did you mean LIMEN_DATABASE_URL?",
        ),
        ({"workers": "many"}, "LIMEN_WORKERS"),
        ({"default_descriptor": "magic"}, "no descriptor 'magic'"),
    ],
)
def test_a_wrong_setting_stops_the_start_and_is_named(tmp_path, setting, told):
    done = Server(tmp_path, **setting).run("serve", "--port", "0")
    assert done.returncode == 1 and told in done.stderr


def test_a_shared_folder_is_refused_rather_than_made_private(tmp_path):
    server = Server(tmp_path)
    server.data_dir.mkdir()
    server.data_dir.chmod(0o1777)
    assert "a folder of its own" in server.run("serve", "--port", "0").stderr
    assert server.data_dir.stat().st_mode & 0o777 == 0o777


def test_a_misspelt_setting_in_a_dotenv_file_is_named_too(tmp_path):
    (tmp_path / ".env").write_bytes(b"\xef\xbb\xbfLIMEN_OFLINE=true\r\n")
    assert "LIMEN_OFLINE" in Server(tmp_path).run("serve", "--port", "0").stderr


def test_logs_are_json_with_request_ids_and_nothing_personal(server, api, gallery):
    marker = "Wilhelmina"
    door = api.with_key("identify")
    api.enrol(gallery, marker, (f"{marker}.jpg", photo("ada", 0)), name=marker)
    api.get(f"{gallery}/subjects", params={"name": marker})
    api.get(f"{gallery}/subjects/{marker}")
    api.post(f"{gallery}/subjects", json={"external_id": marker})
    reply = door.upload(f"{gallery}/identify", photo("ada", 0), reference=marker)
    request_id = reply.headers["x-request-id"]
    eventually(lambda: request_id in server.log)
    lines = [json.loads(line) for line in server.log.splitlines()]
    [line] = [line for line in lines if line.get("request_id") == request_id]
    assert (line["operation"], line["status"]) == ("identify", 200)
    metrics = api.get("/metrics").text
    for secret in (marker, door.headers["authorization"][7:], api.headers["authorization"][7:]):
        assert secret not in server.log + server.output + metrics
    for stage in ("upload", "queue", "observe", "match", "record"):
        assert f'limen_stage_seconds_count{{stage="{stage}"}}' in metrics


# Loaded by every Python process of the service. It stops each attempt before a packet is sent.
WATCHER = """
import os, sys
def watch(event, arguments):
    reaching = event in ("socket.connect", "socket.sendto", "socket.gethostbyname")
    if reaching or (event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1"):
        with open(os.path.join(os.path.dirname(__file__), "attempts"), "a") as attempts:
            print(event, arguments, file=attempts)
        raise OSError("no way out")
sys.addaudithook(watch)
"""


@pytest.mark.parametrize("offline", [True, False])
def test_offline_opens_no_connection_and_no_way_out_still_serves(tmp_path, offline):
    (tmp_path / "sitecustomize.py").write_text(WATCHER)
    settings = {"models_dir": models_dir()} if offline else {"offline": False}
    env = {"PYTHONPATH": str(tmp_path)}
    with Server(tmp_path, env=env, database_url=None, **settings) as server:
        gallery = server.api.new_gallery()
        server.api.enrol(gallery, "ada", photo("ada", 0))
        assert server.api.named(gallery, photo("ada", 0)) == ["ada"]
        assert server.api.get(gallery).json()["descriptor"] == ("neural" if offline else "mrh")
    assert (tmp_path / "attempts").exists() == (not offline)
