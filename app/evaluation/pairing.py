"""Draws balanced pairs of sets from people's takes, in folds."""

import math
from pathlib import Path

import numpy as np

from app.errors import InvalidInput
from app.evaluation.footage import sessions_by_person
from app.evaluation.lfw import Lfw
from app.evaluation.people import Sessions
from app.evaluation.result import Problem
from app.evaluation.takes import Take

SetPair = tuple[list[Take], list[Take]]

_FOLDS = 10
_WANTED_MATCHES = 200
"""With fewer people than this, each gives several matched pairs."""


def people_at(folder: Path, skipped: list[Problem]) -> dict[str, Sessions]:
    """Of LFW, without the people that the shipped dictionary and cohorts have seen."""
    if not Lfw.is_at(folder):
        return sessions_by_person(folder, skipped)
    lfw = Lfw(folder)
    seen = {take.person for take in lfw.role("train")}
    people = lfw.people().items()
    return {person: [[take] for take in takes] for person, takes in people if person not in seen}


def draw_folds(people: dict[str, Sessions], size: int, seed: int) -> list[list[SetPair]]:
    """Half are of one person, whose two sets share no session. Each person is in one fold."""
    random = np.random.default_rng(seed)
    able = [each for each in people.values() if _two_sets(each, size, None)]
    if len(able) < 4:
        raise InvalidInput(
            "bad_data",
            f"This needs four or more people who have two sets of {size} from different files or "
            f"sessions; there are {len(able)}.",
        )
    rounds = math.ceil(_WANTED_MATCHES / len(able))
    order = random.permutation(len(able))
    folds = []
    for members in np.array_split(order, min(_FOLDS, len(able) // 2)):
        matches = [_matches(able[member], size, rounds, random) for member in members]
        fold: list[SetPair] = []
        for place, theirs in enumerate(matches):
            for number, (a, b) in enumerate(theirs):
                others = matches[(place + 1 + number % (len(matches) - 1)) % len(matches)]
                fold += [(a, b), (a, others[number % len(others)][1])]
        folds.append(fold)
    return folds


def _matches(
    sessions: Sessions, size: int, rounds: int, random: np.random.Generator
) -> list[SetPair]:
    distinct = {}
    for _ in range(rounds):
        if pair := _two_sets(sessions, size, random) or _two_sets(sessions, size, None):
            distinct[frozenset(frozenset(take.key for take in side) for side in pair)] = pair
    return list(distinct.values())


def _two_sets(sessions: Sessions, size: int, random: np.random.Generator | None) -> SetPair | None:
    """Without `random`, from the smallest sessions first, which leaves most for the second set."""

    def shuffled(takes: list[Take]) -> list[Take]:
        return [takes[n] for n in random.permutation(len(takes))] if random else takes

    left = sorted(sessions, key=len)
    if random:
        left = [left[n] for n in random.permutation(len(left))]
    first: list[Take] = []
    while left and len(first) < size:
        first += left.pop(0)
    second = [take for session in left for take in session]
    return (shuffled(first)[:size], shuffled(second)[:size]) if len(second) >= size else None
