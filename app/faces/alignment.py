"""Turning, scaling and moving a face so that its points land where a descriptor wants them."""

from dataclasses import dataclass

import cv2
import numpy as np

from app.arrays import Floats, Pixels


@dataclass(frozen=True)
class Layout:
    size_px: int
    points: tuple[tuple[float, float], ...]
    """Where the first so many of the five points belong, in fractions of the square."""
    grey: bool = False


ARCFACE = Layout(
    112, ((0.3419, 0.4616), (0.6565, 0.4598), (0.5002, 0.6405), (0.371, 0.8247), (0.6315, 0.8232))
)
GREY_64 = Layout(64, ((0.25, 0.25), (0.75, 0.25)), grey=True)
"""The 2011 paper's face: 64 x 64, with the eyes 32 px apart."""

# Choice: the 2007 paper adds slightly rotated and rescaled copies; these are degrees and scales.
AUGMENTATIONS = (
    (-4, 1.0),
    (4, 1.0),
    (0, 0.94),
    (0, 1.06),
    (-3, 0.96),
    (3, 1.04),
    (-3, 1.04),
    (3, 0.96),
)


def align(pixels: Pixels, points: Floats, layout: Layout, augment: bool = False) -> list[Pixels]:
    """The aligned face, followed by its augmented copies if those are asked for."""
    if layout.grey:
        pixels = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY))
    exact = transform_to(layout, points)
    centre = (layout.size_px / 2, layout.size_px / 2)
    transforms = [exact]
    for degrees, scale in AUGMENTATIONS if augment else ():
        transforms.append(cv2.getRotationMatrix2D(centre, degrees, scale) @ [*exact, (0, 0, 1)])
    return [warp(pixels, transform, layout.size_px) for transform in transforms]


def transform_to(layout: Layout, points: Floats) -> np.ndarray:
    """The 2 x 3 similarity transform that fits the points to the layout by least squares."""
    # As complex numbers, a similarity is one multiplication and one addition.
    target = np.array(layout.points) @ (1, 1j) * layout.size_px
    source = points[: len(target)].astype(np.float64) @ (1, 1j)
    spread = source - source.mean()
    turn = np.vdot(spread, target - target.mean()) / max(np.vdot(spread, spread).real, 1e-6)
    shift = target.mean() - turn * source.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def warp(pixels: Pixels, transform: np.ndarray, size_px: int) -> Pixels:
    """A square cut by an affine transform, smoothed first where shrinking would alias."""
    scale = abs(transform[0, 0] * transform[1, 1] - transform[0, 1] * transform[1, 0]) ** 0.5
    if 0 < scale < 0.7:
        pixels = np.asarray(cv2.GaussianBlur(pixels, (0, 0), 0.4 * (scale**-2 - 1) ** 0.5))
    size = (size_px, size_px)
    return np.asarray(cv2.warpAffine(pixels, transform, size, borderMode=cv2.BORDER_REPLICATE))
