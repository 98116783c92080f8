"""A face cut out of its frame with a margin, so that the frame can be let go."""

from dataclasses import dataclass

import cv2
import numpy as np

from app.arrays import Floats, Pixels
from app.faces.detection import Detection
from app.faces.observed import Crop
from app.media.frame import Frame

_MARGIN = 1.7
_LARGEST_FACE_PX = 120
"""No descriptor looks at more detail than this."""
_JPEG_QUALITY = 92


@dataclass(frozen=True)
class Patch:
    pixels: Pixels
    face: Detection
    """In the patch's own pixels."""

    @classmethod
    def cut(cls, frame: Frame, face: Detection) -> "Patch":
        x, y, width, _ = face.box.square(_MARGIN).rounded()
        pixels = frame.pixels((x, y, width, width), min(_LARGEST_FACE_PX / face.box.size, 1.0))
        scale = pixels.shape[1] / width
        return cls(pixels.copy(), face.mapped(scale, -x * scale, -y * scale))

    def crop(self, points: Floats) -> Crop:
        _, jpeg = cv2.imencode(".jpg", self.pixels, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
        return Crop(jpeg.tobytes(), points.astype(float).round(2).tolist())


def open_crop(crop: Crop) -> tuple[Pixels, Floats]:
    pixels = cv2.imdecode(np.frombuffer(crop.jpeg, np.uint8), cv2.IMREAD_COLOR)
    return np.asarray(pixels), np.array(crop.points, np.float32)
