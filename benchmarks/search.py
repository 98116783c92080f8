"""Searching large galleries, beside flat FAISS scans. One thread each.

    LIMEN_TEST_DATA=... LIMEN_MODELS_DIR=... python -m benchmarks.search [neural|mrh]

Real templates are joined by synthetic distractors with the statistics of real ones. Limen's time
is a whole decision: shortlist, exact scores, thresholds. The scan's is the scan alone.
"""

import os
import sys
import time
from dataclasses import replace
from pathlib import Path

import faiss
import numpy as np

from app.catalog import Catalog
from app.cli.research import cache_file
from app.evaluation import lfw
from app.evaluation.features import Features
from app.matching.cohort import Cohort
from app.matching.index import Index
from app.matching.matcher import Matcher
from app.matching.scoring import Scoring
from app.matching.template import Template
from app.matching.thresholds import Policy
from app.options import Options

LFW = lfw.Lfw(Path(os.environ["LIMEN_TEST_DATA"]) / "lfw")
CATALOG = Catalog(Path(os.environ["LIMEN_MODELS_DIR"]))
CHANCE = np.random.default_rng(0)


def usable(takes, descriptor, options=None):
    faces = Features(CATALOG, "yunet", cache_file()).of(takes, descriptor, options)
    return [face for face in faces if face and face.usable]


def real(role, descriptor):
    return np.concatenate([face.features for face in usable(LFW.role(role), descriptor)])


def like(rows, count):
    """Gaussian, with the mean and covariance of the rows."""
    mean = rows.mean(axis=0)
    _, sizes, axes = np.linalg.svd(rows - mean, full_matrices=False)
    axes *= sizes[:, None] / len(rows) ** 0.5
    return CHANCE.standard_normal((count, len(axes)), np.float32) @ axes + mean


def matcher_of(space, rows):
    index = Index(space)

    def load(ids):
        return {id_: Template(rows[id_ : id_ + 1], 1, 0.9) for id_ in ids}

    for first in range(0, len(rows), 2000):
        batch = load(range(first, min(first + 2000, len(rows))))
        index.add(list(batch), list(batch.values()))
    return Matcher(Cohort(space), index, load, Policy())


def timed(search, probes):
    search(probes[0])
    started = time.perf_counter()
    tops = [search(probe) for probe in probes]
    return np.array(tops), (time.perf_counter() - started) / len(probes) * 1000


def compare(name, space, rows, probes, method, metric, exact_tops):
    matcher, flat = matcher_of(space, rows), faiss.IndexFlat(space.dimension, metric)
    flat.add(rows)
    tops, limen_ms = timed(
        lambda face: matcher.search(face, Scoring(method)).candidates[0].template_id, probes
    )
    _, flat_ms = timed(lambda face: flat.search(face.features, 10)[1][0, 0], probes[:20])
    same = np.mean(tops == exact_tops(matcher, flat))
    print(f"{name}: {limen_ms:.1f} ms, flat {flat_ms:.0f} ms: {flat_ms / limen_ms:.1f}x")
    print(f"  the same top subject as exact scoring for {same:.2%} of {len(probes)} probes")


def best_of(matcher, face, method, ids):
    """Limen's scoring, of a list that does not come from its index."""
    verdict = matcher.judge(face, matcher.load(ids), Scoring(method), len(matcher.index))
    return verdict.candidates[0].template_id


def exactly(probes, method, depth):
    def tops(matcher, flat):
        nearest = flat.search(np.concatenate([face.features for face in probes]), depth)[1]
        lists = np.split(nearest, np.cumsum([len(face.views) for face in probes])[:-1])
        pairs = zip(probes, lists, strict=True)
        return [best_of(matcher, face, method, np.unique(ids).tolist()) for face, ids in pairs]

    return tops


def neural():
    space, probes = CATALOG.space("neural", "yunet"), usable(LFW.role("known"), "neural")
    rows = real("gallery", "neural")
    rows = np.vstack([rows, space.onto(like(real("train", "neural"), 1_000_000 - len(rows)))])
    tops = exactly(probes, "average", 200)
    compare("neural, 1,000,000", space, rows, probes, "average", faiss.METRIC_INNER_PRODUCT, tops)


def mrh():
    """The enrolled are VidTIMIT's people, from one frame each; the tracks have 16 frames."""
    from app.evaluation.footage import read_footage

    space, footage = CATALOG.space("mrh", "yunet"), read_footage(LFW.folder.parent / "vidtimit")
    clips = usable(footage.probes + footage.enrolment, "mrh", Options())
    enrolled = np.concatenate([face.features[:1] for face in clips[len(footage.probes) :: 6]])
    sessions = [clips[first : first + 4] for first in range(0, len(footage.probes), 4)]
    views = [[view for face in session for view in face.views] for session in sessions]
    probes = [replace(clips[0], views=each[n : n + 16]) for each in views for n in range(0, 13, 2)]
    photos = real("train", "mrh")
    roots = like(np.sqrt(photos), 10_000 - len(photos) - len(enrolled)).clip(0) ** 2
    roots = roots.reshape(len(roots), 9, -1)
    made = (roots / roots.sum(axis=2, keepdims=True) / 9).reshape(len(roots), -1)
    rows = np.vstack([enrolled, photos, made])
    compare(
        "mrh knn, 10,000", space, rows, probes, "knn", faiss.METRIC_L1, exactly(probes, "knn", 20)
    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("neural", "mrh"):
        {"neural": neural, "mrh": mrh}[part]()
