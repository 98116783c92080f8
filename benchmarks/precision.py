"""Does a gallery that was enrolled in bf16 give the same answers to probes in float32?

    LIMEN_TEST_DATA=... LIMEN_MODELS_DIR=... python -m benchmarks.precision

It goes through HTTP, with every other probe of the LFW open set.
"""

import sys
import tempfile

import numpy as np

from app.inference import runtime
from benchmarks.accuracy import LFW, Gallery, the_person, upload_of
from tests.corpus import models_dir
from tests.serving import Server

PROBES = LFW.role("known")[::2] + LFW.role("stranger")[::2]


def answers(api, gallery):
    faces = (the_person(t, api.faces(gallery, upload_of(t)[0], paths=True)) for t in PROBES)
    return [face or {"subject": None, "distance": None} for face in faces]


def name_of(face):
    return face["subject"] and face["subject"]["external_id"]


def main():
    with tempfile.TemporaryDirectory() as folder, Server(folder, models_dir=models_dir()) as server:
        gallery = Gallery(server.api, "neural", LFW.role("gallery")).path
        same = answers(server.api, gallery)
        mixed = answers(server.restart(float32=True).api, gallery)
    enrolled = {take.person for take in LFW.role("gallery")}
    for label, faces in (("bf16", same), ("float32", mixed)):
        named = [(t.person, name_of(f)) for t, f in zip(PROBES, faces, strict=True) if f["subject"]]
        right = sum(person == name for person, name in named)
        strangers = sum(person not in enrolled for person, _ in named)
        print(f"Probes in {label}: {right} named rightly, {strangers} strangers named")
    pairs = list(zip(same, mixed, strict=True))
    moves = [
        abs(a["distance"] - b["distance"]) for a, b in pairs if a["distance"] and b["distance"]
    ]
    changed = sum(name_of(a) != name_of(b) for a, b in pairs)
    print(f"{changed} of {len(pairs)} probes gained, lost or changed a name")
    print(
        "A distance moved by {:.4f} (median), {:.4f} (99%)".format(*np.quantile(moves, [0.5, 0.99]))
    )


if __name__ == "__main__":
    if "BF16" not in runtime().Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES"):
        print("This CPU has no bf16, so there is nothing to compare.")
        sys.exit()
    main()
