"""Strangers named and known people named rightly, through HTTP with default settings.

    LIMEN_TEST_DATA=... LIMEN_MODELS_DIR=... python -m benchmarks.accuracy [ROW...] [--tier T]

A face that is not found counts as a miss. The door and VidTIMIT are each served by a copy of the
package whose rate tables leave that footage out. Each source is fitted by itself, so that is the
same as fitting without it.
"""

import json
import os
import random
import shutil
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import cv2

import app
from app.evaluation import lfw
from app.evaluation.footage import read_footage
from app.faces.box import Box
from benchmarks.measuring import parser_with_precision
from tests.corpus import write_clip
from tests.serving import Server

DATA = Path(os.environ["LIMEN_TEST_DATA"])
LFW = lfw.Lfw(DATA / "lfw")
TIERS = {
    "neural": ("neural", os.environ["LIMEN_MODELS_DIR"]),
    "mrh": ("mrh", os.environ["LIMEN_MODELS_DIR"]),
    "mrh-haar": ("mrh", None),
}


@cache
def upload_of(take):
    """The file, and the picture's width and height."""
    pictures = take.pictures()
    if len(pictures) > 1:
        with tempfile.TemporaryDirectory() as folder:
            content = write_clip(Path(folder) / "a.mp4", pictures, round(take.fps)).read_bytes()
    elif take.render:
        content = cv2.imencode(".png", pictures[0])[1].tobytes()
    else:
        content = take.files[0].read_bytes()
    return content, pictures[0].shape[1], pictures[0].shape[0]


def the_person(take, faces):
    """The face that is longest in the middle."""
    _, width, height = upload_of(take)

    def presence(face):
        boxes = [Box(**point["box"]) for point in face["track"]["path"]]
        return sum(not take.centred or box.contains(width / 2, height / 2) for box in boxes)

    return max(filter(presence, faces), key=presence, default=None)


class Gallery:
    def __init__(self, api, descriptor, takes):
        self.api, self.path = api, api.new_gallery(descriptor=descriptor)
        self.ids = {}
        for take in takes:
            # The labels are taken as true, and a picture's bystanders are not the subject.
            fields = {"subject": take.person, "allow_conflict": True}
            content = upload_of(take)[0]
            reply = api.upload(f"{self.path}/enrol", content, **fields)
            if reply.json().get("code") == "several_faces":
                found = api.upload("/v1/detect", content, paths=True).json()["faces"]
                if face := the_person(take, found):
                    box = ",".join(map(str, face["box"].values()))
                    fields |= {"box": box, "time_s": face["time_s"]}
                    reply = api.upload(f"{self.path}/enrol", content, **fields)
            if reply.is_success:
                self.ids[take.person] = reply.json()["subject"]["id"]

    def answer(self, take, **options):
        """The decision for the take's person, and the best candidate."""
        faces = self.api.faces(self.path, upload_of(take)[0], paths=True, **options)
        face = the_person(take, faces) or {"candidates": []}
        best = [each["subject"]["external_id"] for each in face["candidates"][:1]]
        return face.get("decision"), next(iter(best), None)

    @contextmanager
    def only(self, people):
        def enable(enabled):
            for person in self.ids.keys() - set(people):
                subject = f"{self.path}/subjects/{self.ids[person]}"
                self.api.patch(subject, json={"enabled": enabled}).raise_for_status()

        enable(False)
        yield
        enable(True)


def share(outcomes):
    outcomes = list(outcomes)
    return f"{sum(outcomes)}/{len(outcomes)} = {sum(outcomes) / len(outcomes):.2%}"


def report(name, known, strangers, answers):
    right = [
        decision if best == take.person else None
        for take, (decision, best) in zip(known, answers, strict=False)
    ]
    for counted in (("match",), ("match", "possible")):
        named = share(decision in counted for decision, _ in strangers)
        rightly = share(decision in counted for decision in right) if known else "-"
        print(f"{name}, {' or '.join(counted)}: strangers {named}; known {rightly}", flush=True)


def probe(name, gallery, known, strangers):
    report(name, known, [*map(gallery.answer, strangers)], [*map(gallery.answer, known)])


def photos(api, descriptor):
    gallery = Gallery(api, descriptor, LFW.role("gallery"))
    known, strangers = LFW.role("known"), LFW.role("stranger")
    if descriptor != "neural":
        known = known[::4]
    probe("LFW, 1,000 enrolled", gallery, known, strangers)
    probe("48 px probes", gallery, [*map(lfw.small, known)], [*map(lfw.small, strangers)])
    if descriptor == "neural":
        api.patch(gallery.path, json={"max_false_match_rate": 0.01}).raise_for_status()
        probe("LFW, rate 0.01", gallery, known, strangers)


def night(api, descriptor):
    gallery, known, strangers = (
        [*map(lfw.night, LFW.role(role))] for role in ("gallery", "known", "stranger")
    )
    probe("Night", Gallery(api, descriptor, gallery), known[::2], strangers)


def badge(api, descriptor):
    badges = LFW.role("gallery")[:300]
    people = {take.person for take in badges}
    known = [lfw.camera_clip(take) for take in LFW.role("known") if take.person in people]
    strangers = [*map(lfw.camera_clip, LFW.role("stranger")[:600])]
    known = known if descriptor == "neural" else known[::4]
    probe("Badge to camera", Gallery(api, descriptor, badges), known, strangers)


def small(api, descriptor):
    """Each size has twenty galleries, and each gallery its own hundred strangers."""
    enrolled, strangers = LFW.role("gallery"), LFW.role("stranger")
    for size in (1, 5, 50):
        answers = []
        for turn in range(20):
            gallery = Gallery(api, descriptor, enrolled[turn * 50 :][:size])
            answers += map(gallery.answer, strangers[turn::20])
        report(f"LFW, {size} enrolled", [], answers, [])


def footage(name):
    def run(api, descriptor):
        takes = read_footage(DATA / name)
        gallery = Gallery(api, descriptor, takes.enrolment)
        by_person = defaultdict(list)
        for take in takes.probes:
            by_person[take.person].append(take)
        for method in ("average", "knn"):
            answers = [gallery.answer(take, method=method) for take in takes.probes]
            ranked = share(
                best == take.person for take, (_, best) in zip(takes.probes, answers, strict=True)
            )
            print(f"{name}, {method}: rank 1 {ranked}")
            for size in (None, 1, 5) if method == "average" else (None,):
                chance, strangers = random.Random(0), []
                for person, theirs in by_person.items():
                    others = [other for other in gallery.ids if other != person]
                    with gallery.only(chance.sample(others, size or len(others))):
                        strangers += [gallery.answer(take, method=method) for take in theirs]
                label = f"{name}, {method}, {size or 'all'} enrolled"
                report(label, [] if size else takes.probes, strangers, answers)

    return run


ROWS = {each.__name__: each for each in (photos, night, badge, small)}
ROWS |= {name: footage(name) for name in ("chokepoint", "vidtimit")}


def package_without(source, folder):
    """`python -m app` finds a copy in its working folder first."""
    copy = shutil.copytree(Path(app.__file__).parent, folder / "app")
    for path in (copy / "fitted").glob("rates-*.json"):
        tables = json.loads(path.read_text())
        for table in tables.values():
            table["strangers"] = [s for s in table["strangers"] if f"({source})" not in s["name"]]
        path.write_text(json.dumps(tables))


if __name__ == "__main__":
    parser = parser_with_precision(__doc__)
    parser.add_argument("rows", nargs="*", metavar="|".join(ROWS))
    parser.add_argument("--tier", choices=TIERS, default="neural")
    arguments = parser.parse_args()
    descriptor, models_dir = TIERS[arguments.tier]
    for row in arguments.rows or ROWS:
        with tempfile.TemporaryDirectory() as folder:
            package_without(row, Path(folder))
            with Server(folder, models_dir=models_dir, float32=arguments.float32) as server:
                ROWS[row](server.api, descriptor)
