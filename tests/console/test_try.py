import numpy as np
import pytest
from playwright.sync_api import expect

from tests.corpus import write_clip
from tests.pictures import BACKGROUND, HEIGHT, WIDTH, photo, scene


def ada_then_bob(path, **encoding):
    """She is on the left for the first 1.5 s, and he on the right for the last."""
    nobody = np.full((HEIGHT, WIDTH), BACKGROUND, np.uint8)
    frames = [np.hstack([scene("ada", 0, step), nobody]) for step in range(15)]
    frames += [np.hstack([nobody, nobody])] * 10
    frames += [np.hstack([nobody, scene("bob", 0, step)]) for step in range(15)]
    return write_clip(path, frames, 10, **encoding).read_bytes()


def brightness_under(box):
    """Of the video's present frame, in the middle of the box."""
    return box.evaluate(
        """async box => {
            const video = box.parentElement.querySelector("video");
            while (video.seeking) await new Promise(requestAnimationFrame);
            const context = new OffscreenCanvas(1, 1).getContext("2d");
            const x = box.offsetLeft + box.offsetWidth / 2;
            const y = box.offsetTop + box.offsetHeight / 2;
            context.drawImage(video, -x, -y, video.offsetWidth, video.offsetHeight);
            return context.getImageData(0, 0, 1, 1).data[0];
        }"""
    )


@pytest.mark.parametrize(
    ("name", "muxing"), [("walk.mp4", {}), ("late.mkv", {"output_ts_offset": "600"})]
)
def test_a_track_seeks_the_clip_to_its_face(console, staff, tmp_path, name, muxing):
    page = console.sign_in(path="try").page
    console.drop(".dropzone", walk=ada_then_bob(tmp_path / name, **muxing))
    expect(page.locator(".track")).to_have_text(["Ada", "Bob"])
    box = page.locator(".box:visible")
    for person in ("Bob", "Ada"):
        page.locator(".track", has_text=person).click()
        expect(box).to_have_text([person])
        assert brightness_under(box) > BACKGROUND + 30
        expect(page.locator(".verdict[open] .candidates li").first).to_contain_text(person)
        expect(page.locator(".verdict[open] .dot.within")).to_have_count(1)
    console.click("Play")
    expect(box).to_have_text(["Bob"])


def test_a_photo_that_is_tried_opens_no_door(console, api, staff):
    page = console.sign_in(path="try").page
    console.drop(".dropzone", ada=photo("ada", 0))
    expect(page.locator(".box:visible")).to_have_text(["Ada"])
    assert [seen["source"] for seen in api.items(f"{staff}/sightings")] == ["console"]
    assert api.items("/v1/events", gallery=staff.rsplit("/")[-1]) == []


def test_a_clip_that_the_browser_cannot_play_still_gives_its_tracks(console, staff, tmp_path):
    page = console.sign_in(path="try").page
    console.drop(".dropzone", walk_avi=ada_then_bob(tmp_path / "walk.avi", codec="mjpeg"))
    expect(page.get_by_text("This browser cannot show the file")).to_be_visible()
    page.locator(".track", has_text="Bob").click()
    expect(page.locator(".box:visible")).to_have_text(["Bob"])
    console.check_accessible()

    console.drop(".dropzone", notes_txt=b"Not a picture at all.")
    expect(page.get_by_role("alert")).to_contain_text("not a picture or a clip")
    console.excuse_refusals(415, times=1)
