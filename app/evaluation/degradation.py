"""Seeded, simulated camera conditions."""

from dataclasses import dataclass

import cv2
import numpy as np

from app.arrays import Pixels


@dataclass(frozen=True)
class Conditions:
    face_px: float
    blur_px: float = 0.0
    """The deviation of a Gaussian, after shrinking."""
    smear_px: float = 0.0
    """The length of a movement during the exposure."""
    smear_degrees: float = 0.0
    gain: float = 1.0
    side_light: float = 0.0
    """How much brighter the right edge is than the middle."""
    noise: float = 0.0
    grey: bool = False
    jpeg_quality: int = 90
    roll_degrees: float = 0.0
    shift: tuple[float, float] = (0.0, 0.0)
    """In face sizes."""

    def apply(self, pixels: Pixels, face_px: float, random: np.random.Generator) -> Pixels:
        """To a picture whose face is `face_px` large."""
        scale = min(self.face_px / face_px, 1.0)
        image = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        height, width = image.shape[:2]
        if self.roll_degrees or any(self.shift):
            move = cv2.getRotationMatrix2D((width / 2, height / 2), self.roll_degrees, 1)
            move[:, 2] += np.multiply(self.shift, self.face_px)
            image = cv2.warpAffine(image, move, (width, height), borderMode=cv2.BORDER_REPLICATE)
        if self.blur_px:
            image = cv2.GaussianBlur(image, (0, 0), self.blur_px)
        if self.smear_px:
            image = cv2.filter2D(image, -1, self._smear_kernel())
        if self.grey:
            image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[..., None]
        light = self.gain * (1 + self.side_light * np.linspace(-1, 1, width))[:, None]
        lit = (image * light + random.normal(0, self.noise, image.shape)).clip(0, 255)
        settings = [cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality]
        jpeg = cv2.imencode(".jpg", lit.astype(np.uint8), settings)[1]
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))

    def _smear_kernel(self) -> np.ndarray:
        reach = int(self.smear_px / 2) + 2
        along = np.linspace(-0.5, 0.5, 64) * self.smear_px
        line = along * np.exp(1j * np.radians(self.smear_degrees))
        edges = np.arange(-reach - 0.5, reach + 1)
        return np.asarray(np.histogram2d(line.imag, line.real, [edges, edges])[0] / len(along))


SMALL = Conditions(48, jpeg_quality=60)
NIGHT = Conditions(40, gain=0.35, noise=6, grey=True, jpeg_quality=75)


def camera_frames(count: int, random: np.random.Generator, severity: float = 1) -> list[Conditions]:
    """One pass before a camera: scale, blur, light and position all vary by frame."""
    draw = random.uniform
    gain, side_light = draw(0.5, 1.1), draw(-0.6, 0.6)
    return [
        Conditions(
            face_px=draw(36, 72) / severity**0.5,
            blur_px=draw(0.2, 0.9) * severity,
            smear_px=draw(0, 3) * severity,
            smear_degrees=draw(0, 180),
            gain=gain * draw(0.8, 1.2) / severity,
            side_light=float(np.clip(side_light + draw(-0.2, 0.2) * severity, -0.95, 0.95)),
            noise=draw(1, 4) * severity,
            jpeg_quality=int(draw(50, 85)),
            roll_degrees=draw(-6, 6) * severity,
            shift=(draw(-0.1, 0.1), draw(-0.1, 0.1)),
        )
        for _ in range(count)
    ]


def any_conditions(random: np.random.Generator) -> Conditions:
    """From good to barely usable, for training."""
    draw = random.uniform
    face_px = draw(26, 80)
    return Conditions(
        face_px=face_px,
        blur_px=draw(0.003, 0.03) * face_px * random.integers(2),
        smear_px=draw(0.02, 0.15) * face_px * random.integers(2),
        smear_degrees=draw(0, 180),
        gain=draw(0.45, 1.15) ** 2,
        side_light=draw(-0.9, 0.9),
        noise=draw(0, 7),
        grey=draw() < 0.3,
        jpeg_quality=int(draw(30, 90)),
    )
