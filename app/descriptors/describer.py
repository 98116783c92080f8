"""From a glimpse or a stored crop to features: locate the points, align, describe."""

import numpy as np

from app.arrays import Floats, Pixels
from app.descriptors.base import Descriptor
from app.faces.alignment import align
from app.faces.detection import Detector
from app.faces.glimpse import Glimpse
from app.faces.observed import Crop, View


class Describer:
    def __init__(
        self, detector: Detector, descriptor: Descriptor | None, augment: bool = False
    ) -> None:
        self._detector = detector
        self._descriptor = descriptor
        self._augment = augment

    def view(self, glimpse: Glimpse, with_crop: bool) -> View:
        usable = glimpse.quality.reason is None
        features = self.features(glimpse) if usable else np.empty((0, 0), np.float32)
        crop = self._crop(glimpse) if with_crop else None
        return View(glimpse.time_s, glimpse.box, glimpse.quality, features, crop)

    def features(self, glimpse: Glimpse) -> Floats:
        key = self._descriptor, self._augment
        if key not in glimpse.features:
            glimpse.features[key] = self.describe(glimpse.patch.pixels, self._points(glimpse))
        return glimpse.features[key]

    def describe(self, pixels: Pixels, points: Floats) -> Floats:
        if self._descriptor is None:
            return np.empty((0, 0), np.float32)
        faces = align(pixels, points, self._descriptor.layout, self._augment)
        return np.stack([self._descriptor.describe(face) for face in faces])

    def _crop(self, glimpse: Glimpse) -> Crop:
        return glimpse.patch.crop(self._points(glimpse))

    def _points(self, glimpse: Glimpse) -> Floats:
        if glimpse.points is None:
            glimpse.points = self._detector.locate_points(glimpse.patch.pixels, glimpse.patch.face)
        return glimpse.points
