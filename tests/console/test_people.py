import io
import zipfile

from playwright.sync_api import expect

from tests.pictures import blank, clip, group_photo, photo

AWKWARD_NAME = "<img src=x> Zoë & 김민수"


def test_first_run_leads_to_a_first_identification(console, api):
    page = console.page
    page.goto(console.url)
    console.fill("Key", "not-the-key")
    console.click("Sign in")
    expect(page.get_by_role("alert")).to_contain_text("key")
    console.excuse_refusals(401, times=1)
    console.check_accessible()

    console.sign_in().fill("Gallery name", "staff")
    console.click("Make gallery")
    console.fill("Name", AWKWARD_NAME)
    console.drop(".dropzone", one_jpg=photo("ada", 0), two_jpg=photo("ada", 1))
    console.click("Enrol")
    expect(page.locator(".file .badge")).to_have_text(["Enrolled", "Enrolled"])
    console.click("Continue")
    console.drop(".dropzone", probe_jpg=group_photo("ada", "eve"))
    expect(page.locator(".box.good")).to_have_text(AWKWARD_NAME)
    expect(page.locator(".box")).to_have_count(2)
    console.check_accessible()

    console.click("Finish", "link")
    expect(page.locator(".tile strong")).to_have_text([AWKWARD_NAME])
    expect(page.locator(".tile img")).to_be_visible()


def test_the_face_that_is_clicked_is_the_one_enrolled(console, api, gallery):
    page = console.sign_in().page
    console.drop(".fills", group_jpg=group_photo("ada", "bob"), wall_jpg=blank())
    console.fill("Name", "Bbo")
    console.click("Enrol")
    expect(page.locator(".file", has_text="wall.jpg")).to_contain_text("No face was found")
    console.excuse_refusals(422, times=2)
    console.check_accessible()

    console.fill("Name", "Bob")
    console.click("Face 2")
    console.click("Done")
    expect(page.locator(".tile strong")).to_have_text(["Bob"])
    assert api.named(gallery, photo("bob", 2)) == ["Bob"]
    assert api.named(gallery, photo("ada", 2)) == []


def test_a_face_is_chosen_from_a_clip(console, api, gallery, tmp_path):
    console.sign_in().drop(".fills", walk_mp4=clip(tmp_path / "walk.mp4", "ada", "bob"))
    console.fill("Name", "Ada")
    console.click("Enrol")
    console.click("Face 1")
    console.click("Done")
    console.excuse_refusals(422, times=1)
    assert api.named(gallery, group_photo("ada")) == ["Ada"]
    assert api.named(gallery, group_photo("bob")) == []


def test_a_taken_id_or_a_known_face_is_refused_with_the_name(console, api, staff):
    page = console.sign_in().page
    console.drop(".fills", again_jpg=photo("ada", 0))
    console.fill("Name", "Twin")
    console.fill("ID (optional)", "bob")
    console.click("Enrol")
    expect(page.get_by_role("alert")).to_contain_text("Bob already has the ID")
    console.fill("ID (optional)", "")
    console.click("Enrol")
    expect(page.locator(".file")).to_contain_text("This face matches Ada")
    console.excuse_refusals(422, times=1)
    console.click("It is someone else: enrol")
    console.click("Done")
    expect(page.locator(".tile strong")).to_have_text(["Ada", "Bob", "Twin"])


def test_a_person_is_found_renamed_trimmed_exported_and_erased(console, api, staff):
    api.faces(staff, photo("bob", 0))
    page = console.sign_in().page
    console.fill("Search by name or ID", "BO")
    expect(page.locator(".tile strong")).to_have_text(["Bob"])
    page.locator(".tile").click()
    console.click("Edit")
    console.fill("Name", "Robert")
    console.click("Save")
    expect(page.locator("h1")).to_have_text("Robert")
    console.click("Remove sample 1")
    console.click("Remove")
    expect(page.locator(".tile")).to_have_count(1)
    with page.expect_download() as download:
        console.click("Export")
    assert b"Robert" in zipfile.ZipFile(download.value.path()).read("subject.json")

    console.click("Erase")
    console.check_accessible()
    assert len(api.items(f"{staff}/sightings")) == 1
    console.click("Erase")
    expect(page.locator("a.tile strong")).to_have_text(["Ada"])
    assert api.items(f"{staff}/sightings") == []
    assert api.named(staff, photo("bob", 0)) == []


def test_a_long_list_comes_a_page_at_a_time(console, api, gallery):
    for number in range(50):
        api.post(f"{gallery}/subjects", json={"external_id": f"p{number}"}).raise_for_status()
    tiles = console.sign_in().page.locator(".tile")
    expect(tiles).to_have_count(48)
    console.click("Show more")
    expect(tiles).to_have_count(50)


def test_a_dropped_zip_becomes_a_job_with_a_result_for_each_file(console, api, gallery):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("Ada/1.jpg", photo("ada", 0))
        archive.writestr("Bob/1.jpg", photo("bob", 0))
        archive.writestr("Bob/wall.jpg", blank())
    page = console.sign_in().page
    console.drop(".fills", people_zip=packed.getvalue())
    console.click("Import")
    expect(page.locator("tr", has_text="wall.jpg")).to_contain_text("No face was found")
    expect(page.get_by_text("Succeeded")).to_be_visible()
    console.open("jobs")
    expect(page.locator("tbody tr")).to_contain_text("2 enrolled, 1 refused")
    assert [subject["name"] for subject in api.items(f"{gallery}/subjects")] == ["Ada", "Bob"]
