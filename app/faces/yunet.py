"""The YuNet detector, with a second small network for exact points."""

from bisect import bisect_left
from pathlib import Path

import cv2
import numpy as np

from app import models
from app.arrays import Floats, Pixels
from app.faces.alignment import warp
from app.faces.box import Box
from app.faces.detection import Detection
from app.inference import Network, Threads, read_image_model

_STRIDES = (8, 16, 32)
_MIN_SCORE = 0.25
_MAX_OVERLAP = 0.3
_LANDMARKS_PX = 48
_SMALL_AREAS = (128**2, 224**2)


class YuNet:
    smallest_px = 20
    largest_px = 300
    cheap_area = 400 * 300
    needs_margin = False

    def __init__(self, models_dir: Path, threads: Threads, float32: bool) -> None:
        model = read_image_model(models_dir / models.DETECTOR)
        # A change of size costs a network over a millisecond, so each class of size has its own.
        self._faces = [Network(model, spread, float32=float32) for spread in (None, None, threads)]
        landmarks = read_image_model(models_dir / f"{models.LANDMARKS}.xml", _LANDMARKS_PX)
        self._landmarks = Network(landmarks)

    def detect(self, pixels: Pixels) -> list[Detection]:
        below, right = (-side % _STRIDES[-1] for side in pixels.shape[:2])
        padded = cv2.copyMakeBorder(pixels, 0, below, 0, right, cv2.BORDER_CONSTANT)
        network = self._faces[bisect_left(_SMALL_AREAS, padded.shape[0] * padded.shape[1])]
        with network.run(padded[None]) as outputs:
            # The outputs are class, objectness, box and points, each at the three strides.
            levels = [
                found
                for level, stride in enumerate(_STRIDES)
                if (found := _decode(stride, padded.shape[1] // stride, *outputs[level::3]))
            ]
        if not levels:
            return []
        scores, boxes, points = (np.concatenate(part) for part in zip(*levels, strict=True))
        kept = cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), _MIN_SCORE, _MAX_OVERLAP)
        return [Detection(Box(*boxes[i].tolist()), float(scores[i]), points[i]) for i in kept]

    def locate_points(self, pixels: Pixels, face: Detection) -> Floats:
        # The network learnt on boxes a little wider than YuNet's.
        box = Box.around(*face.box.centre, face.box.width * 1.15, face.box.height)
        scale = np.array([_LANDMARKS_PX / box.width, _LANDMARKS_PX / box.height])
        to_input = np.column_stack([np.diag(scale), -scale * (box.x, box.y)])
        with self._landmarks.run(warp(pixels, to_input, _LANDMARKS_PX)[None]) as [fractions]:
            found = fractions.reshape(5, 2) * _LANDMARKS_PX
        back = cv2.invertAffineTransform(to_input)
        return np.asarray(found @ back[:, :2].T + back[:, 2], np.float32)


def _decode(stride: int, columns: int, *outputs: Floats) -> tuple[Floats, Floats, Floats] | None:
    kind, objectness, box, points = (output[0] for output in outputs)
    squared = kind[:, 0] * objectness[:, 0]
    cells = np.flatnonzero(squared > _MIN_SCORE**2)
    if not len(cells):
        return None
    corner = np.column_stack([cells % columns, cells // columns]).astype(np.float32)
    size = np.exp(box[cells, 2:]) * stride
    centre = (corner + box[cells, :2]) * stride
    return (
        np.sqrt(squared[cells]),
        np.hstack([centre - size / 2, size]),
        (points[cells].reshape(-1, 5, 2) + corner[:, None]) * stride,
    )
