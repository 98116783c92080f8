"""Error rates, as pure functions of distances, ranks and confidences.

A distance at or below a threshold is accepted. A trial that could not be made stays in every
rate, as an infinite distance that no threshold accepts or a negative one that none rejects.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Scores:
    same: np.ndarray
    other: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence["Scores"]) -> "Scores":
        same, other = zip(*((part.same, part.other) for part in parts), strict=True)
        return cls(np.concatenate(same), np.concatenate(other))

    def __len__(self) -> int:
        return len(self.same) + len(self.other)

    def thresholds(self) -> np.ndarray:
        """One for each way to split the distances, midway between neighbours."""
        values = np.unique(np.concatenate([self.same, self.other]).astype(np.float64))
        values = values[np.isfinite(values)]
        if not len(values):
            return np.zeros(1)
        return np.concatenate([values[:1] - 1, (values[:-1] + values[1:]) / 2, values[-1:] + 1])

    def errors(self, thresholds: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """How many are falsely accepted, and how many falsely rejected."""
        same, other = (
            np.searchsorted(np.sort(part), thresholds, "right") for part in (self.same, self.other)
        )
        return np.asarray(other), np.asarray(len(self.same) - same)

    def rates(self, thresholds: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """FAR and FRR of pairs; FPIR and FNIR of searches."""
        accepted, rejected = self.errors(thresholds)
        return accepted / len(self.other), rejected / len(self.same)

    def most_accurate_threshold(self) -> float:
        thresholds = self.thresholds()
        return float(thresholds[np.argmin(np.add(*self.errors(thresholds)))])

    def equal_error_threshold(self) -> float:
        thresholds = self.thresholds()
        return float(thresholds[np.argmin(np.abs(np.subtract(*self.rates(thresholds))))])


def held_out_accuracy(train: Scores, test: Scores) -> float:
    return float(1 - np.add(*test.errors(train.most_accurate_threshold())) / len(test))


def half_total_error(train: Scores, test: Scores) -> float:
    """HTER: the mean of FAR and FRR, at the threshold that makes them equal in training."""
    return float(np.mean(test.rates(train.equal_error_threshold())))


def leave_one_fold_out(folds: Sequence[Scores]) -> list[tuple[Scores, Scores]]:
    """For each fold: the others, and itself."""
    return [(Scores.joined([*folds[:n], *folds[n + 1 :]]), fold) for n, fold in enumerate(folds)]


def pair_accuracy(splits: Sequence[tuple[Scores, Scores]]) -> tuple[float, float]:
    """The mean over the splits and its standard error, which for a single split is binomial."""
    accuracies = [held_out_accuracy(train, test) for train, test in splits]
    mean = float(np.mean(accuracies))
    if len(splits) == 1:
        return mean, math.sqrt(mean * (1 - mean) / len(splits[0][1]))
    return mean, float(np.std(accuracies, ddof=1) / math.sqrt(len(splits)))


def rank_curve(ranks: Sequence[float], deepest: int) -> list[float]:
    """The share of probes whose person is among the first 1, 2, ... candidates."""
    return [float(np.mean(np.asarray(ranks) <= k)) for k in range(1, deepest + 1)]


def fnir_at(searches: Scores, fpir: float) -> float | None:
    """The fewest known people missed within that rate. None with too few strangers to tell."""
    if len(searches.other) * fpir < 1 or not len(searches.same):
        return None
    false_positives, false_negatives = searches.rates(searches.thresholds())
    return float(false_negatives[false_positives <= fpir].min())


def open_set_eer(genuine: np.ndarray, right: np.ndarray, impostors: np.ndarray) -> float:
    """Where FAR = FRR + FCR, as the 2007 paper defines it, interpolated between thresholds.

    From the confidences of genuine probes, whether each has the right name, and the confidences
    of impostors. FCR is the share of the accepted genuine probes that have the wrong name.
    """
    scores = Scores(-genuine, -impostors)
    thresholds = scores.thresholds()
    far, frr = scores.rates(thresholds)
    misnamed, _ = Scores(-genuine, -genuine[~right]).errors(thresholds)
    accepted = len(genuine) - scores.errors(thresholds)[1]
    missed = frr + misnamed / np.maximum(accepted, 1)
    lead = far - missed
    if lead.max() < 0:
        return float(missed.min())  # so many probes failed that FAR never catches up
    after = int(np.argmax(lead >= 0))
    return float(np.interp(0, lead[after - 1 : after + 1], far[after - 1 : after + 1]))
