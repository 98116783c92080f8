"""Are these two the same person? LFW's pairs, and pairs of sets."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from app.errors import InvalidInput
from app.evaluation import metrics
from app.evaluation.bench import Bench, Probing
from app.evaluation.features import Face
from app.evaluation.lfw import Lfw
from app.evaluation.metrics import Scores
from app.evaluation.pairing import SetPair, draw_folds, people_at
from app.evaluation.progress import with_progress
from app.evaluation.result import Figure, Problem, Result
from app.matching.compare import compare
from app.matching.scoring import SetMethod

_VIEWS = {1: ("pairsDevTrain.txt", "pairsDevTest.txt"), 2: ("pairs.txt",)}


def evaluate_pairs(
    bench: Bench, data: Path, probing: Probing, method: SetMethod = "average", view: int = 2
) -> Result:
    """LFW's own pairs or, in any other folder, drawn pairs of single takes."""
    skipped: list[Problem] = []
    settings = bench.settings("lfw", data, probing) | {"method": method}
    if Lfw.is_at(data):
        listed = [fold for name in _VIEWS[view] for fold in Lfw(data).folds(name)]
        folds = [[([a], [b]) for a, b in fold] for fold in listed]
        settings["view"] = view
    else:
        folds = draw_folds(people_at(data, skipped), 1, bench.seed)
    return _verify(bench, folds, probing, settings, skipped)


def evaluate_sets(
    bench: Bench, data: Path, probing: Probing, method: SetMethod = "average", size: int = 3
) -> Result:
    skipped: list[Problem] = []
    folds = draw_folds(people_at(data, skipped), size, bench.seed)
    settings = bench.settings("sets", data, probing) | {"method": method, "set_size": size}
    return _verify(bench, folds, probing, settings, skipped)


def _verify(
    bench: Bench,
    folds: Sequence[Sequence[SetPair]],
    probing: Probing,
    settings: dict[str, Any],
    skipped: list[Problem],
) -> Result:
    pairs = [pair for fold in folds for pair in fold]
    same = np.array([a[0].person == b[0].person for a, b in pairs], bool)
    fold_of = np.repeat(np.arange(len(folds)), [len(fold) for fold in folds])
    if len(folds) < 2 or any(len(set(same[fold_of == n])) < 2 for n in range(len(folds))):
        raise InvalidInput("bad_data", "This needs two or more folds, with pairs of both kinds.")
    distances, problems = _distances(bench, pairs, probing, settings["method"])
    failed = np.isnan(distances[0])
    # A pair that could not be compared is wrong at every threshold.
    distances[:, failed] = np.where(same, np.inf, -np.inf)[failed]

    def splits(values: np.ndarray) -> list[tuple[Scores, Scores]]:
        members = [fold_of == n for n in range(len(folds))]
        scores = [Scores(values[each & same], values[each & ~same]) for each in members]
        return metrics.leave_one_fold_out(scores)[1 if settings.get("view") == 1 else 0 :]

    normalised, raw = map(splits, distances)
    accuracy, error = metrics.pair_accuracy(normalised)
    raw_accuracy, raw_error = metrics.pair_accuracy(raw)
    hter = float(np.mean([metrics.half_total_error(*split) for split in normalised]))
    figures = [
        Figure("accuracy", "Accuracy, at a threshold from the other folds", accuracy),
        Figure("standard_error", "Standard error of that accuracy", error),
        Figure("raw_accuracy", "Accuracy without cohort normalisation", raw_accuracy),
        Figure("raw_standard_error", "Standard error of that accuracy", raw_error),
        Figure("hter", "Mean of false accepts and false rejects (half total error)", hter),
    ]
    tested = Scores.joined([test for _, test in normalised])
    counts = {
        "pairs": len(tested),
        "failed_pairs": int(np.isinf([*tested.same, *tested.other]).sum()),
    }
    return Result(settings, counts, figures, skipped + problems, tested.same, tested.other)


def _distances(
    bench: Bench, pairs: Sequence[SetPair], probing: Probing, method: SetMethod
) -> tuple[np.ndarray, list[Problem]]:
    """(2, pairs): normalised and raw. NaN where `/v1/compare` would refuse the pair."""
    firsts, seconds = ([take for pair in pairs for take in pair[side]] for side in (0, 1))
    # Both sides give the same number of frames, but only the second meets the simulated camera.
    found = bench.faces(firsts, probing.options), bench.probes(seconds, probing)
    problems = bench.problems(firsts + seconds, found[0] + found[1])
    size = len(pairs[0][0])
    distances = np.full((2, len(pairs)), math.nan)
    refusal = InvalidInput("bad_data", "No pair has a usable face on both sides.")
    for place in with_progress(range(len(pairs)), "Comparing"):
        a, b = (_rows(faces[place * size : (place + 1) * size]) for faces in found)
        if a is None or b is None:
            continue
        try:
            distances[:, place] = compare(bench.space, a, b, method)
        except InvalidInput as error:
            refusal, take = error, pairs[place][len(b) < len(a)][0]
            problems.append(Problem(error.code, take.person, str(take), error.detail))
    if np.isnan(distances).all():
        raise refusal
    return distances, list(dict.fromkeys(problems))


def _rows(faces: Sequence[Face]) -> np.ndarray | None:
    usable = [face.features for face in faces if face and face.usable]
    return np.concatenate(usable) if len(usable) == len(faces) else None
