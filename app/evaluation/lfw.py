"""Labeled Faces in the Wild: its pair lists, the open-set split, and degraded photos."""

import csv
from dataclasses import dataclass
from pathlib import Path

from app.errors import InvalidInput
from app.evaluation.degradation import NIGHT, SMALL, any_conditions, camera_frames
from app.evaluation.takes import Take

FACE_PX = 108
"""The median size of the labelled face."""

Pair = tuple[Take, Take]


@dataclass(frozen=True)
class Lfw:
    folder: Path

    @staticmethod
    def is_at(folder: Path) -> bool:
        return (folder / "images").is_dir() and (folder / "pairs.txt").is_file()

    def role(self, role: str) -> list[Take]:
        """The photos that open-set.csv gives this role: train, fit, gallery, known or stranger."""
        rows = csv.DictReader(self._lines("open-set.csv"))
        return [self._take(row["person"], row["path"]) for row in rows if row["role"] == role]

    def folds(self, name: str = "pairs.txt") -> list[list[Pair]]:
        header, *lines = [line.split() for line in self._lines(name) if line.strip()] or [[""]]
        if len(header) > 2 or not header[-1].isdigit() or not all(map(_is_pair, lines)):
            raise InvalidInput("bad_data", f"{self.folder / name} is not a list of LFW pairs.")
        pairs = []
        for fields in lines:
            first, one, second, other = fields if len(fields) == 4 else (*fields[:2], *fields[::2])
            pairs.append((self._photo(first, one), self._photo(second, other)))
        size = 2 * int(header[-1])
        return [pairs[start : start + size] for start in range(0, len(pairs), size)]

    def people(self) -> dict[str, list[Take]]:
        return {
            folder.name: [Take.of(folder.name, [path], True) for path in photos]
            for folder in sorted((self.folder / "images").iterdir())
            if (photos := sorted(folder.glob("[!.]*.jpg")))
        }

    def _photo(self, person: str, number: str) -> Take:
        return self._take(person, f"{person}/{person}_{int(number):04}.jpg")

    def _take(self, person: str, path: str) -> Take:
        return Take.of(person, [self.folder / "images" / path], centred=True)

    def _lines(self, name: str) -> list[str]:
        if not (self.folder / name).is_file():
            raise InvalidInput("bad_data", f"{self.folder} has no {name}.")
        return (self.folder / name).read_text("utf-8-sig").splitlines()


def _is_pair(fields: list[str]) -> bool:
    return len(fields) in (3, 4) and fields[1].isdigit() and fields[-1].isdigit()


def small(take: Take) -> Take:
    return take.degraded("small", lambda *_: [SMALL], FACE_PX)


def night(take: Take) -> Take:
    return take.degraded("night", lambda *_: [NIGHT], FACE_PX)


def camera_clip(take: Take) -> Take:
    return take.degraded("camera", lambda _, random: camera_frames(8, random), FACE_PX)


def anyhow(take: Take, seed: int) -> Take:
    return take.degraded("any", lambda _, random: [any_conditions(random)], FACE_PX, seed)
