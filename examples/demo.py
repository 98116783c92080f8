"""Enrols ORL people in a throwaway service, then shows a known person, a stranger and a clip.

The ORL faces are by AT&T Laboratories Cambridge.
"""

import sys
import tempfile
from pathlib import Path

from tests.corpus import jpeg
from tests.pictures import CAST, clip, orl_scene, photo
from tests.serving import Server

OTHERS = range(11, 29)


def lay_out(folder):
    people = {name.title(): [photo(name, 0), photo(name, 1)] for name in ("ada", "bob")}
    for person in set(OTHERS) - {person for person, _ in CAST.values()}:
        people[f"Person {person}"] = [jpeg(orl_scene(person, image)) for image in range(3)]
    for name, photos in people.items():
        (folder / "people" / name).mkdir(parents=True)
        for number, content in enumerate(photos):
            (folder / "people" / name / f"{number}.jpg").write_bytes(content)
    (folder / "ada-again.jpg").write_bytes(photo("ada", 2))
    (folder / "stranger.jpg").write_bytes(photo("eve", 0))
    clip(folder / "bob-and-a-stranger.mp4", "bob", "eve")


def main():
    print(__doc__)
    with tempfile.TemporaryDirectory() as folder, Server(folder, database_url=None) as server:
        lay_out(Path(folder))
        for command in (
            "enrol staff people",
            "identify staff ada-again.jpg stranger.jpg",
            "identify staff bob-and-a-stranger.mp4",
        ):
            done = server.run(*command.split())
            print(f"$ limen {command}\n{done.stderr}{done.stdout}", flush=True)
            if done.returncode:
                sys.exit(done.returncode)


if __name__ == "__main__":
    main()
