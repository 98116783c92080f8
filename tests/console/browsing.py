"""The console in a real Chromium, for tests and the benchmark."""

import shutil
from contextlib import contextmanager

import pytest

from tests.serving import ADMIN_KEY

DESKTOP, PHONE = {"width": 1360, "height": 860}, {"width": 375, "height": 740}
PATIENCE_MS = 30_000
FLAGS = ("--disable-gpu", "--disable-quic", "--no-proxy-server")
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
# One selector, so that each retry sees whether a dialog has opened or closed meanwhile.
IN_FRONT = "body, dialog[open]"
MISSING = "{} is not installed (a LIMEN_ test dependency)"


@contextmanager
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip(MISSING.format("Chromium"))
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*FLAGS, ONLY_LOOPBACK])


class Console:
    """One tab, which notes every error and every request that leaves the service."""

    def __init__(self, browser, url, **options):
        self.url = url
        self.page = browser.new_context(**{"viewport": DESKTOP} | options).new_page()
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", self._note_message)
        self.page.on("request", self._note_request)

    def _note_message(self, message):
        if message.type == "error":
            self.errors.append(message.text)

    def _note_request(self, request):
        if not request.url.removeprefix("blob:").startswith((self.url, "data:")):
            self.errors.append(f"asked for {request.url}")

    def sign_in(self, key=ADMIN_KEY, path=""):
        self.page.goto(f"{self.url}/#/{path}")
        self.page.get_by_label("Key", exact=True).fill(key)
        self.page.keyboard.press("Enter")
        self.page.locator(".shell").wait_for()
        self.settle()
        return self

    def open(self, path):
        old = self.page.locator("main").element_handle()
        self.page.evaluate("path => { location.hash = `#/${path}` }", path)
        old.wait_for_element_state("hidden")
        self.settle()

    def settle(self):
        self.page.locator(".loading").first.wait_for(state="detached")

    def click(self, name, role="button"):
        self.page.locator(IN_FRONT).last.get_by_role(role, name=name, exact=True).click()

    def fill(self, label, text):
        self.page.get_by_label(label, exact=True).fill(text)

    def drop(self, selector, **files):
        """As from a file manager. `photo_jpg=...` is dropped as `photo.jpg`."""
        listed = [[name.replace("_", "."), list(data)] for name, data in files.items()]
        transfer = self.page.evaluate_handle(
            """files => {
                const transfer = new DataTransfer();
                for (const [name, bytes] of files) {
                    transfer.items.add(new File([new Uint8Array(bytes)], name));
                }
                return transfer;
            }""",
            listed,
        )
        self.page.dispatch_event(selector, "drop", {"dataTransfer": transfer})

    def excuse_refusals(self, status, times):
        """Chromium itself logs each 4xx reply as an error, even one that the page handles."""
        logged = [text for text in self.errors if f"responded with a status of {status}" in text]
        assert len(logged) == times, self.errors
        self.errors = [text for text in self.errors if text not in logged]

    def check_accessible(self):
        from axe_playwright_python.sync_playwright import Axe

        violations = Axe().run(self.page).response["violations"]
        serious = [found for found in violations if found["impact"] in ("serious", "critical")]
        assert not [(found["id"], node["html"]) for found in serious for node in found["nodes"]]
        assert self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
