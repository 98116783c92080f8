"""People with takes to enrol and takes to probe with: ChokePoint, VidTIMIT, or any folder."""

import csv
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from app.arrays import Pixels
from app.errors import InvalidInput
from app.evaluation.people import Sessions, read_people
from app.evaluation.result import Problem
from app.evaluation.takes import Take
from app.faces.box import Box
from app.media.files import open_media
from app.media.frame import Frame
from app.media.info import MediaLimits

_DOOR_FPS = 30
_DOOR_MARGIN = 1.8


@dataclass(frozen=True)
class Footage:
    enrolment: list[Take]
    probes: list[Take]


def read_footage(folder: Path, skipped: list[Problem] | None = None) -> Footage:
    """Each person's first file or session is enrolled, and the others are probes."""
    enrolment, probes = [], []
    for first, *others in sessions_by_person(folder, skipped).values():
        enrolment += first
        probes += [take for session in others for take in session]
    if not probes:
        raise InvalidInput("bad_data", f"Nobody in {folder} has a second file to probe with.")
    return Footage(enrolment, probes)


def sessions_by_person(folder: Path, skipped: list[Problem] | None = None) -> dict[str, Sessions]:
    """Files that are left out are added to `skipped`."""
    if (folder / "door.csv").is_file():
        return _door(folder)
    return read_people(folder, [] if skipped is None else skipped)


def door_boxes(folder: Path) -> dict[str, dict[int, Box]]:
    """ChokePoint's labelled boxes, by person and frame."""
    people: dict[str, dict[int, Box]] = defaultdict(dict)
    for row in csv.DictReader((folder / "door.csv").read_text("utf-8-sig").splitlines()):
        box = Box(*(float(row[name]) for name in ("x", "y", "width", "height")))
        people[row["person"]][int(row["frame"])] = box
    return dict(people)


def _door(folder: Path) -> dict[str, Sessions]:
    """People are enrolled from the last third of their boxes, and probed with the first half."""
    clip = Take.of("", [folder / "door.mp4"])

    def take(person: str, part: str, frames: slice) -> Take:
        render = partial(_door_part, folder, person, frames)
        return Take(person, f"{clip.key}|{person}:{part}", (), render, _DOOR_FPS, centred=True)

    counts = {person: len(boxes) for person, boxes in door_boxes(folder).items()}
    return {
        person: [
            [take(person, "late", slice(count - count // 3, None))],
            [take(person, "early", slice(count // 2))],
        ]
        for person, count in counts.items()
    }


def _door_part(folder: Path, person: str, frames: slice) -> list[Pixels]:
    """A window that follows the person, at the camera's own scale."""
    cuts = _door_cuts(folder)[person][frames]
    side = max(len(cut) for cut in cuts) // 2 * 2
    corners = [(len(cut) - side) // 2 for cut in cuts]
    return [
        Frame.of(cut).pixels((corner, corner, side, side), 1)
        for cut, corner in zip(cuts, corners, strict=True)
    ]


@cache
def _door_cuts(folder: Path) -> dict[str, list[Pixels]]:
    people = door_boxes(folder)
    cuts = defaultdict(list)
    with open_media([folder / "door.mp4"], MediaLimits()) as media:
        for number, frame in enumerate(media.frames()):
            for person, boxes in people.items():
                if box := boxes.get(number):
                    side = max(box.width, box.height) * _DOOR_MARGIN
                    region = Box.around(*box.centre, side, side).rounded()
                    cuts[person].append(frame.pixels(region, 1).copy())
    return cuts
