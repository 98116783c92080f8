import pytest
from playwright.sync_api import expect

from tests.console.browsing import PHONE
from tests.pictures import clip, photo
from tests.streams import Loopback, MjpegCamera, Quiet

PAGES = ["people", "try", "review", "cameras", "jobs"]
SETTINGS = ["matching", "retention", "galleries", "keys", "webhooks", "audit"]


def test_every_page_is_accessible_on_a_phone_in_the_dark(console, api, staff):
    api.faces(staff, photo("ada", 0), source="a-camera-with-a-very-long-name" * 3)
    console.page.set_viewport_size(PHONE)
    console.page.emulate_media(color_scheme="dark")
    console.sign_in(path="start")
    for path in PAGES + [f"settings/{section}" for section in SETTINGS]:
        console.open(path)
        expect(console.page.locator("h1")).to_have_text(path.split("/")[0].title())
        console.check_accessible()


@pytest.mark.parametrize(
    ("role", "offered"),
    [
        ("identify", ["Try", "Jobs"]),
        ("enrol", ["People", "Jobs"]),
        ("review", ["People", "Review", "Cameras"]),
    ],
)
def test_a_role_is_offered_only_what_it_may_do(console, api, gallery, role, offered):
    key = api.post("/v1/keys", json={"name": role, "role": role}).json()
    page = console.sign_in(key["key"], "settings").page
    expect(page.locator("nav a")).to_have_text(offered)
    for title in reversed(offered):
        console.open(title.lower())
        expect(page.locator("h1")).to_have_text(title)
    assert page.get_by_text("Enrol someone").count() == (role == "enrol")

    api.delete(f"/v1/keys/{key['id']}").raise_for_status()
    page.get_by_role("link", name=offered[-1]).click()
    expect(page.locator("h1")).to_have_text("Sign in")
    console.excuse_refusals(401, times=1)


def test_the_rate_shows_its_cost_before_it_is_saved(console, api, staff):
    page = console.sign_in(path="settings").page
    strict = page.locator(".option", has_text="1 in 10,000")
    promised = strict.locator("small").inner_text()
    preview = api.get(f"{staff}/thresholds", params={"max_false_match_rate": 0.0001}).json()
    assert preview["still"]["distance"] < api.get(staff).json()["thresholds"]["still"]["distance"]
    strict.click()
    console.click("Save rate")
    expect(strict).to_contain_text("In force")
    assert api.get(staff).json()["thresholds"] == preview
    assert f"About {preview['expected_miss_rate']:.0%} " in promised

    page.get_by_label("Descriptor").select_option("dct")
    with page.expect_response(lambda reply: reply.request.method == "PATCH"):
        console.click("Save descriptor")
    console.open("settings/retention")
    console.fill("Days to keep sightings", "7")
    with page.expect_response(lambda reply: reply.request.method == "PATCH"):
        console.click("Save")
    saved = api.get(staff).json()
    assert (saved["descriptor"], saved["sighting_retention_days"]) == ("dct", 7)


class Receiver(Quiet):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()


def test_keys_and_webhooks_are_made_and_logged(console, api, gallery):
    page = console.sign_in(path="settings/keys").page
    console.click("New key")
    console.fill("Name", "recorder")
    console.click("Make key")
    secret = page.get_by_role("textbox", name="The new key").input_value()
    page.keyboard.press("Escape")
    as_recorder = {"Authorization": f"Bearer {secret}"}
    assert api.get("/v1/me", headers=as_recorder).json()["role"] == "identify"
    page.locator("tr", has_text="recorder").get_by_text("Revoke").click()
    console.click("Revoke")
    expect(page.locator("tr", has_text="recorder")).to_contain_text("Revoked")
    assert api.get("/v1/me", headers=as_recorder).status_code == 401

    console.open("settings/webhooks")
    with Loopback(Receiver) as receiver:
        console.click("New webhook")
        console.fill("Address", receiver.url)
        console.click("Add webhook")
        assert page.get_by_role("textbox", name="The signing secret").input_value()
        page.keyboard.press("Escape")
        console.click("Test")
        expect(page.locator(".toast")).to_have_text("Delivered. The receiver answered 204.")
    console.click("Delete")
    console.click("Delete")
    expect(page.get_by_text("No webhooks yet")).to_be_visible()

    console.open("settings/audit")
    console.fill("Action", "webhook.create")
    page.keyboard.press("Enter")
    expect(page.locator("tbody code")).to_have_text(["webhook.create"])


@pytest.mark.parametrize(
    ("kind", "label", "submit"),
    [("key", "Name", "Make key"), ("webhook", "Address", "Add webhook")],
)
def test_a_secret_takes_the_place_of_its_form_on_a_slow_network(
    console, api, gallery, kind, label, submit
):
    page = console.sign_in(path=f"settings/{kind}s").page
    page.route(f"**/v1/{kind}s?limit=*", lambda unanswered: None)
    console.click(f"New {kind}")
    console.fill(label, "http://127.0.0.1:9/slow")
    with page.expect_response(lambda reply: reply.request.method == "POST") as made:
        console.click(submit)
    expect(page.locator(".secret")).to_be_focused()
    api.delete(f"/v1/{kind}s/{made.value.json()['id']}").raise_for_status()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_role("button", name=f"New {kind}")).to_be_focused()


def test_a_camera_is_added_and_its_zone_drawn(console, api, gallery):
    page = console.sign_in(path="cameras").page
    with MjpegCamera() as stream:
        console.click("Add a camera")
        console.fill("Name", "gate")
        console.fill("Stream address", stream.url)
        console.click("Save")
        expect(page.locator(".view img")).to_be_visible()
        expect(page.locator(".camera .badge")).to_have_text("Live")
        console.click("Set zone")
        x, y, width, height = page.locator(".drawable").bounding_box().values()
        page.mouse.move(x + width * 0.75, y + height * 0.5)
        page.mouse.down()
        page.mouse.move(x + width * 0.25, y - 20)
        page.mouse.up()
        console.check_accessible()
        console.click("Save")
        expect(page.locator(".view .zone")).to_be_visible()
        [camera] = api.items("/v1/cameras")
        drawn = {"x": 0.25, "y": 0, "width": 0.5, "height": 0.5}
        assert camera["zone"] == pytest.approx(drawn, abs=0.01)
        console.open("people")
        api.delete(f"/v1/cameras/{camera['id']}").raise_for_status()


def test_a_recording_is_searched_as_a_job(console, staff, tmp_path):
    clip(tmp_path / "walk.mp4", "ada")
    page = console.sign_in(path="jobs").page
    console.click("Search a recording")
    page.get_by_label("Recording", exact=True).set_input_files(tmp_path / "walk.mp4")
    console.click("Search")
    expect(page.locator("tbody tr")).to_contain_text("Ada")
    console.check_accessible()


def test_a_failed_page_says_so_and_can_be_tried_again(console, staff):
    page = console.sign_in().page
    page.wait_for_load_state("networkidle")
    page.context.set_offline(True)
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_role("alert")).to_contain_text("Limen cannot be reached.")
    page.context.set_offline(False)
    console.click("Try again")
    expect(page.locator("h1")).to_have_text("Review")
    console.errors = [text for text in console.errors if "INTERNET_DISCONNECTED" not in text]
