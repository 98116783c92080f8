"""The committed OpenAPI file: current, fit for SDK generators, and kept to by the service."""

import importlib
import io
import json
import os
import subprocess
import sys
from pathlib import Path

from tests.pictures import photo
from tests.serving import ADMIN_KEY, Server

DESCRIPTION = Path(__file__).parents[2] / "openapi" / "openapi.json"
TOOLS = Path(sys.executable).parent
# The stream never ends, and a generated URL would make the service connect to some other host.
NOT_GENERATED = (
    *("stream_events", "create_camera", "update_camera", "create_webhook", "update_webhook"),
)


def run_tool(name, *arguments, cwd):
    env = os.environ | {"PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}", "NO_PROXY": "127.0.0.1"}
    done = subprocess.run(
        [TOOLS / name, *arguments], cwd=cwd, env=env, capture_output=True, text=True, timeout=400
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_the_committed_file_is_the_services_own(api):
    assert json.loads(DESCRIPTION.read_text()) == api.get("/openapi.json").json(), "make openapi"


def test_the_reference_page_needs_no_other_host(api):
    page = api.get("/docs").text
    assert "http://" not in page and "https://" not in page
    assert api.get("/static-offline-docs/swagger-ui-bundle.js").status_code == 200


def test_a_generated_sdk_enrols_and_identifies(server, tmp_path, monkeypatch):
    arguments = ("generate", "--path", DESCRIPTION, "--meta", "none", "--fail-on-warning")
    arguments += ("--config", DESCRIPTION.with_name("python-client.yaml"))
    run_tool("openapi-python-client", *arguments, "--output-path", "limen_sdk", cwd=tmp_path)
    monkeypatch.syspath_prepend(tmp_path)

    def sdk(module):
        return importlib.import_module(f"limen_sdk.{module}")

    def file(content):
        return sdk("types").File(io.BytesIO(content))

    models = sdk("models")
    client = sdk("client").AuthenticatedClient(server.url, token=ADMIN_KEY)
    sdk("api.galleries.create_gallery").sync(client=client, body=models.NewGallery(name="sdk"))
    form = models.EnrolForm(subject="E1", name="Zoë", files=[file(photo("ada", n)) for n in (0, 1)])
    enrolled = sdk("api.enrolment.enrol").sync("sdk", client=client, body=form)
    assert enrolled.subject.sample_count == 2

    def identify(gallery):
        form = models.IdentifyForm(files=[file(photo("ada", 2))])
        return sdk("api.search.identify").sync(gallery, client=client, body=form)

    assert identify("sdk").faces[0].subject.name == "Zoë"
    ids = enrolled.subject.id, enrolled.subject.thumbnail_sample_id
    image = sdk("api.subjects.get_sample_image").sync("sdk", *ids, client=client)
    assert image.payload.read(2) == b"\xff\xd8"
    assert identify("absent").code == "gallery_not_found"


def test_generated_requests_get_no_5xx_and_replies_fit_their_schemas(tmp_path):
    with Server(tmp_path) as server:
        gallery = server.api.new_gallery(name="staff")
        subject = server.api.enrol(gallery, "ada", photo("ada", 0))
        [face] = server.api.faces(gallery, photo("ada", 0))
        real = {
            "gallery": "staff",
            "subject_id": subject["id"],
            "sample_id": subject["thumbnail_sample_id"],
            "sighting_id": face["id"],
        }
        # With real ids, requests get past the 404; so what they name must not be deleted.
        lines = ["[parameters]", *(f'"path.{name}" = "{value}"' for name, value in real.items())]
        for operation in ("delete_gallery", "delete_subject", "delete_sample"):
            lines += ["[[operations]]", f'include-operation-id = "{operation}"']
            lines += ['parameters = { "path.gallery" = "absent" }']
        (tmp_path / "schemathesis.toml").write_text("\n".join(lines))
        checks = (
            "not_a_server_error,status_code_conformance,content_type_conformance,"
            "response_schema_conformance"
        )
        run_tool(
            "schemathesis",
            *("run", DESCRIPTION, "--url", server.url, "--seed", "1", "--max-examples", "15"),
            *("--header", f"Authorization: Bearer {ADMIN_KEY}", "--checks", checks),
            *(f"--exclude-operation-id={operation}" for operation in NOT_GENERATED),
            *("--phases", "examples,fuzzing", "--suppress-health-check", "all"),
            cwd=tmp_path,
        )
        assert server.api.get(gallery).status_code == 200
        assert '"level": "error"' not in server.log
