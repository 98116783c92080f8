"""32 clients send 10,000 mixed requests: are there errors, and does memory level off?

    python -m benchmarks.soak [REQUESTS]

It uses the neural models if LIMEN_MODELS_DIR names them.
"""

import io
import os
import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image

from tests.corpus import jpeg
from tests.pictures import clip, group_photo, orl_scene, photo, scene
from tests.serving import Server

CLIENTS = 32
WARM_UP = 1000
ALLOWED_GROWTH = 1.10


def on_canvas(width, height):
    canvas = Image.new("RGB", (width, height), "grey")
    side = height // 2
    canvas.paste(Image.fromarray(scene("ada", 2)).resize((side * 6 // 7, side)), (width // 3, 40))
    canvas.save(buffer := io.BytesIO(), "JPEG")
    return buffer.getvalue()


def mixed_requests(api, folder):
    """Each kind of request with its weight. A kind takes a random generator."""
    gallery = api.new_gallery()
    identify = f"{gallery}/identify"
    stills = [jpeg(orl_scene(person, image)) for person in range(1, 41) for image in (0, 1)]
    for number, still in enumerate(stills[:40:2]):
        api.upload(f"{gallery}/enrol", still, subject=f"E{number}")
    larger = [group_photo("ada", "bob", "eve"), on_canvas(800, 600), on_canvas(1920, 1080)]
    largest = [on_canvas(4000, 3000) + bytes(4_000_000), clip(folder / "a.mp4", "ada", "bob")]

    def come_and_go(chance):
        subject = f"visitor {chance.random()}"
        reply = api.upload(f"{gallery}/enrol", photo("eve", 0), subject=subject, allow_conflict=1)
        if reply.status_code != 201:
            return reply
        return api.delete(f"{gallery}/subjects/{reply.json()['subject']['id']}")

    def compare(chance):
        return api.post("/v1/compare", files={side: chance.choice(stills) for side in "ab"})

    lists = [f"{gallery}/subjects", f"{gallery}/sightings", "/v1/audit", gallery]
    return {
        lambda chance: api.upload(identify, chance.choice(stills)): 52,
        lambda chance: api.upload(identify, chance.choice(larger)): 8,
        lambda chance: api.upload(identify, chance.choice(largest)): 2,
        lambda chance: api.upload(identify, chance.randbytes(2000)): 5,
        lambda chance: api.get(chance.choice(lists)): 20,
        come_and_go: 10,
        compare: 3,
    }


def main(requests):
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, models_dir=os.environ.get("LIMEN_MODELS_DIR")) as server,
        ThreadPoolExecutor(CLIENTS) as pool,
    ):
        kinds = mixed_requests(server.api, Path(folder))

        def send(seed):
            chance = random.Random(seed)
            [kind] = chance.choices(list(kinds), list(kinds.values()))
            reply = kind(chance)
            return reply.status_code, reply.json()["code"] if reply.is_error else ""

        started = time.monotonic()
        outcomes = Counter(pool.map(send, range(WARM_UP)))
        early_mb = server.memory_mb()
        outcomes += Counter(pool.map(send, range(WARM_UP, requests)))
        late_mb = server.memory_mb()
    print(f"{requests} requests in {time.monotonic() - started:.0f} s:", dict(outcomes))
    print(f"PSS after {WARM_UP}: {early_mb:.0f} MB; at the end: {late_mb:.0f} MB")
    failures = [outcome for outcome in outcomes if outcome[0] >= 500 and outcome[1] != "busy"]
    return bool(failures) or late_mb > ALLOWED_GROWTH * early_mb


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 10_000))
