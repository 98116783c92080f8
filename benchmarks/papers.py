"""Prints the tables of docs/papers.md as Markdown, through the code of `limen evaluate`.

python -m benchmarks.papers DATA [TABLE...]

DATA holds lfw, chokepoint and vidtimit. The neural models must be installed.
"""

import argparse
import time
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import get_args

import numpy as np

from app.cli.research import cache_file, open_features
from app.errors import InvalidInput
from app.evaluation.bench import Bench, Probing
from app.evaluation.footage import read_footage
from app.evaluation.gallery import templates_of
from app.evaluation.identification import Matching, evaluate_open_set, evaluate_video
from app.evaluation.lfw import Lfw
from app.evaluation.verification import evaluate_pairs, evaluate_sets
from app.matching.cohort import Cohort
from app.matching.measuring import Lineup
from app.matching.rates import FrameWeights
from app.matching.scoring import SetMethod, Weighting
from app.matching.sets import set_distance
from app.options import FrameSelection, Options

SEVERITY = 1.5
"""Leaves single dct frames about as often right as they were on the 2007 paper's own data."""
HARSH = 2.0
"""For neural, which makes hardly a mistake at the other."""
SET_METHODS, WEIGHTINGS = get_args(SetMethod), get_args(Weighting)


class Runs:
    def __init__(self, data, cache_path):
        self.data = data
        self.lfw = Lfw(data / "lfw")
        self.features = cache(partial(open_features, cache=cache_path))

    def bench(self, descriptor, detector="yunet"):
        return Bench.of(self.features(detector), descriptor)

    def footage(self, descriptor):
        """By label: a folder, and how badly its probes are degraded."""
        severity = HARSH if descriptor == "neural" else SEVERITY
        return {
            "Door": (self.data / "chokepoint", 0),
            "VidTIMIT": (self.data / "vidtimit", 0),
            f"VidTIMIT, simulated ({severity:g})": (self.data / "vidtimit", severity),
        }


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*columns):
    print()
    row(*columns)
    print("|" + "---|" * len(columns))


def percent(result, name):
    return f"{result[name].value * 100:.1f}"


def accuracy(result, kind=""):
    mean, error = (result[kind + name].value * 100 for name in ("accuracy", "standard_error"))
    return f"{mean:.2f} ± {error:.2f}"


def view_1(runs):
    def cell(words, side):
        bench = runs.bench("mrh").refit(runs.lfw, 1, words, side)
        return percent(evaluate_pairs(bench, runs.lfw.folder, Probing(), view=1), "accuracy")

    sides = (1, 2, 3, 4)
    header("Words", *(f"{side}x{side}" for side in sides))
    for words in (2, 8, 32, 128, 512, 1024, 2048):
        row(words, *(cell(words, side) if words <= 1024 or side == 3 else "-" for side in sides))


def view_2(runs):
    def measure(label, bench):
        result = evaluate_pairs(bench, runs.lfw.folder, Probing())
        failed = result.counts["failed_pairs"]
        row(label, accuracy(result, "raw_"), accuracy(result), percent(result, "hter"), failed)

    header("Descriptor", "Raw", "Normalised", "HTER", "Failed pairs")
    measure("`mrh`", runs.bench("mrh"))
    measure("`mrh`, the paper's cohort", runs.bench("mrh").refit(runs.lfw))
    measure("`mrh`, Haar detector", runs.bench("mrh", "haar"))
    for name in ("lbp", "pca", "pixels", "dct", "neural"):
        measure(f"`{name}`", runs.bench(name))


def _by_set_method(bench, folder, probing, size):
    results = [evaluate_sets(bench, folder, probing, method, size) for method in SET_METHODS]
    return [f"{percent(each, 'accuracy')} ({percent(each, 'raw_accuracy')})" for each in results]


def sets(runs):
    header("Descriptor", "Set", *(f"`{method}`" for method in SET_METHODS))
    for name in ("mrh", "lbp", "pixels", "neural"):
        bench = runs.bench(name)
        for size in (3, 4):
            row(f"`{name}`", size, *_by_set_method(bench, runs.lfw.folder, Probing(), size))


def clips(runs):
    header("Simulated", *(f"`{method}`" for method in SET_METHODS))
    for name in ("mrh", "neural"):
        probing = Probing(degrade=SEVERITY)
        row(f"`{name}`", *_by_set_method(runs.bench(name), runs.data / "vidtimit", probing, 1))


def frames(runs):
    counts = (1, 2, 4, 8, 16)
    header("Footage", "Descriptor", "Selection", *counts)
    for name in ("mrh", "neural"):
        bench = runs.bench(name)
        selections = get_args(FrameSelection) if name == "mrh" else ["quality"]
        for label, (folder, severity) in runs.footage(name).items():
            for selection in selections if label != "VidTIMIT" else ():
                cells = []
                for count in counts[: 4 if severity else None]:  # its clips have seven frames
                    probing = Probing(Options(selection, count), severity)
                    result = evaluate_open_set(bench, folder, probing, Matching("average"))
                    cells.append(percent(result, "rank_1"))
                row(label, f"`{name}`", f"`{selection}`", *cells, *["-"] * bool(severity))


def times(runs):
    """Process CPU time, so that other work on the machine counts for little."""
    counts = (1, 4, 8, 16)
    probes = read_footage(runs.data / "chokepoint").probes
    for take in probes:
        take.render()  # decodes the clip, which is not what is timed
    uncached = open_features("yunet")
    uncached.of(probes, "mrh", Options("random", 1))  # so that every thread has its networks
    space = uncached.catalog.space("mrh", "yunet")
    header("CPU ms", *counts)
    cells = []
    for count in counts:
        start = time.process_time()
        faces = uncached.of(probes, "mrh", Options("even", count))
        cells.append(f"{(time.process_time() - start) * 1000 / len(probes):.0f}")
    row("Detect, track and describe a clip", *cells)
    long = [face.features for face in faces if face and len(face.views) == counts[-1]]
    for method in ("average", "msm", "affine_hull", "mmd", "mean_min"):
        cells = [_comparison_ms(space, [clip[:n] for clip in long], method) for n in counts]
        row(f"Compare two clips, `{method}`", *cells)


def _comparison_ms(space, rows, method):
    start = time.process_time()
    try:
        distances = [set_distance(space, a, b, method) for a in rows for b in rows]
    except InvalidInput:
        return "-"
    return f"{(time.process_time() - start) * 1000 / np.size(distances):.2f}"


def fusion(runs):
    """Each cell is rank 1 / open-set EER, in the 2007 paper's own form."""

    def cell(result, kind):
        return f"{percent(result, f'{kind}_rank_1')} / {percent(result, f'{kind}_eer')}"

    for name in ("dct", "neural"):
        bench = runs.bench(name)
        header(f"`{name}`", "Method", "Single frames", *(f"`{each}`" for each in WEIGHTINGS))
        sources = [(label, *source, False) for label, source in runs.footage(name).items()]
        sources.append(("The same, weights refitted", *sources[-1][1:3], True))
        for label, folder, severity, refit in sources:
            probing = Probing(Options("even"), severity)  # the paper does not pick good frames
            for method, augment in (("knn", False), ("knn", True), ("gmm", True)):
                used = _with_own_weights(bench, folder, probing, augment) if refit else bench
                run = partial(evaluate_video, used, folder, probing)
                results = [run(Matching(method, each, augment)) for each in WEIGHTINGS]
                model = f"`{method}`" + ", augmented" * augment
                row(label, model, cell(results[0], "frame"), *(cell(r, "fused") for r in results))


def _with_own_weights(bench, folder, probing, augment):
    """As in the paper: fitted to this camera, on footage apart from the test.

    Half of the enrolment clips are searched for among the other half.
    """
    space, takes = bench.space, read_footage(folder).enrolment
    gallery = templates_of(space, takes[::2], bench.faces(takes[::2], augment=augment))
    lineup = Lineup(Cohort(space), list(gallery.values()), "exemplars")
    right, wrong_leads = [], []
    for take, face in zip(takes[1::2], bench.probes(takes[1::2], probing), strict=True):
        if face and face.usable:
            distances = lineup.distances(face.features).by_frame
            own = list(gallery).index(take.person)
            right += list(distances[:, own])
            wrong_leads += list(np.diff(np.sort(np.delete(distances, own, axis=1)))[:, 0])
    mu = np.median(right)
    weights = FrameWeights(mu, np.median(np.abs(right - mu)), 1 / np.mean(wrong_leads))
    tables = {measure: replace(table, weights=weights) for measure, table in space.tables.items()}
    return replace(bench, space=replace(space, tables=tables))


def gates(runs):
    """Each cell is: known people named rightly / named wrongly / strangers named."""
    choices = [("average", False), ("knn", False), ("average", True), ("knn", True), ("gmm", True)]
    header("Descriptor", "Probes", "Of", *(f"`{m}`" + ", augmented" * a for m, a in choices))
    for name in ("neural", "mrh", "dct"):
        bench = runs.bench(name)
        sources = runs.footage(name) | {"VidTIMIT, simulated (1)": (runs.data / "vidtimit", 1.0)}
        for label, (folder, severity) in sources.items():
            run = partial(evaluate_open_set, bench, folder, Probing(degrade=severity))
            results = [run(Matching(method, augment=augment)) for method, augment in choices]
            names = ("known_match", "known_wrong_name", "fpir")
            cells = (" / ".join(str(r[each].rate.count) for each in names) for r in results)
            row(f"`{name}`", label, results[0].counts["known"], *cells)


TABLES = {
    each.__name__: each for each in (view_1, view_2, sets, clips, frames, times, fusion, gates)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*", help=f"default: all of {', '.join(TABLES)}")
    parser.add_argument("--cache", type=Path, default=cache_file())
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(TABLES):
        parser.error(f"there is no table {', '.join(unknown)}")
    runs = Runs(arguments.data, arguments.cache)
    for name in arguments.tables or TABLES:
        start = time.process_time()
        print(f"\n## {name}")
        TABLES[name](runs)
        print(f"\n{time.process_time() - start:.0f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
