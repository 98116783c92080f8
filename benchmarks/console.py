"""Is each page of the console usable within a second, however large the gallery?

    LIMEN_MODELS_DIR=... python -m benchmarks.console [SUBJECTS]

A time is from the click, or from the reload, until the page's content and every face on the screen
are drawn.
"""

import os
import sys
import time
from contextlib import closing, suppress

import numpy as np
import psutil

from benchmarks.filling import filled
from tests.console.browsing import Console, chromium

SMALL = 1000
REPEATS = 5

UNTIL_DRAWN = """async ([path, selector]) => {
    const old = path && document.querySelector("main");
    const started = path ? performance.now() : 0;
    if (path) location.hash = `#/${path}`;
    const onScreen = (element) => element.getBoundingClientRect().top < innerHeight;
    const waiting = () => old?.isConnected || !document.querySelector(selector)
        || [...document.querySelectorAll(".portrait:empty")].some(onScreen);
    const deadline = performance.now() + 30_000;
    do {
        await new Promise(requestAnimationFrame);
        if (performance.now() > deadline) throw new Error(`${selector} was never drawn`);
    } while (waiting());
    return performance.now() - started;
}"""


def cpu_ms():
    """Of the service and the browser together. Other work on the machine hardly changes it."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total * 1000


def time_pages(console, person, last_name):
    pages = {
        "A person": (f"people/{person}", ".facts"),
        "Try": ("try", ".dropzone"),
        "Review": ("review", ".sighting"),
        "Review, one person": (f"review/{person}", ".sighting"),
        "Cameras": ("cameras", ".empty"),
        "Jobs": ("jobs", ".empty"),
        "Matching": ("settings", ".option"),
        "Audit log": ("settings/audit", "tbody tr"),
        "People": ("people", ".tile"),
    }
    page, costs = console.page, {}

    def note(name, step, *arguments):
        before = cpu_ms()
        costs.setdefault(name, []).append((step(*arguments), cpu_ms() - before))

    def reload():
        page.reload(wait_until="commit")
        return page.evaluate(UNTIL_DRAWN, [None, ".tile"])

    def search():
        started = time.perf_counter()
        console.fill("Search by name or ID", last_name)
        page.evaluate(UNTIL_DRAWN, [None, ".tiles li:only-child"])
        return (time.perf_counter() - started) * 1000

    for _ in range(REPEATS):
        for name, target in pages.items():
            note(name, page.evaluate, UNTIL_DRAWN, target)
        note("People, on a reload", reload)
        note("People, a search", search)
    assert console.errors == []
    return {name: np.median(pairs, axis=0) for name, pairs in costs.items()}


def measure(browser, count):
    with filled(count, pictures=True) as (server, ada):
        console = Console(browser, server.start().url).sign_in(path="try")
        with closing(console.page.context):
            return time_pages(console, ada["id"], f"e{count - 1}")


if __name__ == "__main__":
    large = int(sys.argv[1]) if sys.argv[1:] else 10_000
    with chromium() as browser:
        before, after = measure(browser, SMALL), measure(browser, large)
    print(f"{'subjects; median ms':24}{SMALL:>10,}{large:>10,}     ratio       CPU")
    for name, (small, _) in before.items():
        wall, cpu = after[name]
        print(f"{name:24}{small:10.0f}{wall:10.0f}{wall / small:10.1f}{cpu:10.0f}")
    print(f"load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
