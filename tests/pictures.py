"""A small cast of ORL faces, as photos and clips."""

from functools import cache

import numpy as np
from PIL import Image

from tests.corpus import jpeg, orl_faces, write_clip

CAST = {"ada": (37, (1, 3, 4, 5)), "bob": (27, (1, 7, 3, 0)), "eve": (25, (0, 2, 6, 9, 1))}
"""For each name, the ORL person and which of their images are used. Eve is never enrolled."""
WIDTH, HEIGHT = 240, 280
BACKGROUND = 60


def orl_scene(person, image, shift=0):
    scene = Image.new("L", (WIDTH, HEIGHT), BACKGROUND)
    face = Image.fromarray(orl_faces()[person][image]).resize((138, 168), Image.Resampling.BICUBIC)
    scene.paste(face, (50 + shift, 56))
    return np.asarray(scene)


def scene(name, number, shift=0):
    person, images = CAST[name]
    return orl_scene(person, images[number], shift)


@cache
def photo(name, number):
    return jpeg(scene(name, number))


def group_photo(*names):
    """Side by side, each `WIDTH` wide."""
    return jpeg(np.hstack([scene(name, 2) for name in names]))


def blank():
    return jpeg(np.full((HEIGHT, WIDTH), BACKGROUND, np.uint8))


def clip(path, *names):
    """Two seconds of the people side by side, drifting to the right."""
    frames = [np.hstack([scene(name, 2, step - 10) for name in names]) for step in range(20)]
    write_clip(path, [np.dstack([frame] * 3) for frame in frames], 10)
    return path.read_bytes()
