from playwright.sync_api import expect

from tests.pictures import photo


def verdicts(api, gallery):
    return {seen["candidate"]["name"]: seen["review"] for seen in api.items(f"{gallery}/sightings")}


def test_sightings_arrive_live_and_are_judged_from_the_keyboard(console, api, staff):
    reviewer = api.post("/v1/keys", json={"name": "desk", "role": "review"}).json()["key"]
    page = console.sign_in(reviewer, "review").page
    page.mouse.move(0, 0)
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    expect(page.get_by_text("Live")).to_be_visible()
    names = page.locator(".sighting a")
    api.faces(staff, photo("ada", 0))
    expect(names).to_have_text(["Ada"])
    api.faces(staff, photo("bob", 0))
    expect(names).to_have_text(["Bob", "Ada"])
    expect(page.locator(".sighting img")).to_have_count(4)

    for key in ("r", "j", "Alt+r", "c", "r"):  # The first has no card, and Alt+R is not ours.
        page.keyboard.press(key)
    expect(page.locator(".sighting .badge")).to_have_text(["Confirmed", "Rejected"])
    assert verdicts(api, staff) == {"Bob": "confirmed", "Ada": "rejected"}
    console.check_accessible()

    console.click("Add as sample")
    expect(page.get_by_text("Added to their samples")).to_be_visible()
    assert api.items(f"{staff}/subjects", external_id="bob")[0]["sample_count"] == 3


def test_cards_do_not_move_under_the_pointer(console, api, staff):
    api.faces(staff, photo("ada", 0))
    page = console.sign_in(path="review").page
    page.get_by_role("button", name="Reject").hover()
    api.faces(staff, photo("bob", 0))
    expect(page.get_by_text("Show 1 new sighting")).to_be_visible()
    expect(page.locator(".sighting a")).to_have_text(["Ada"])
    console.click("Show 1 new sighting")
    expect(page.locator(".sighting a")).to_have_text(["Bob", "Ada"])


def test_filters_by_person_camera_and_time(console, api, staff):
    api.faces(staff, photo("ada", 0), source="gate", captured_at="2020-01-10T12:00:00Z")
    api.faces(staff, photo("bob", 0), source="lobby", captured_at="2020-03-10T12:00:00Z")
    names = console.sign_in(path="review").page.locator(".sighting a")
    for label, text, left in [
        ("Person", "ad", "Ada"),
        ("Camera", "lobby", "Bob"),
        ("From", "2020-02-01T00:00", "Bob"),
        ("Until", "2020-02-01T00:00", "Ada"),
    ]:
        expect(names).to_have_text(["Bob", "Ada"])
        console.fill(label, text)
        expect(names).to_have_text([left])
        console.fill(label, "")
