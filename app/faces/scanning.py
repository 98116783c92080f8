"""Which frames of a piece of media are searched for faces, and which parts of them."""

from collections.abc import Iterator
from dataclasses import dataclass

from app.faces.box import Box
from app.faces.detection import (
    GLANCE_AREA,
    Detection,
    Detector,
    find_again,
    find_close_up,
    find_faces,
    search_scale,
)
from app.faces.glimpse import Glimpse
from app.faces.motion import Motion
from app.media.clip import Clip, slot_of
from app.media.frame import Frame, Media, Region
from app.media.info import MediaLimits
from app.options import Options

_INTERVAL_S = 2 / 15
"""Frames closer than this add little, and a walking face moves under half its size."""
_LONGEST_REST_S = 0.3
_FRESH_S = 0.45


@dataclass(frozen=True)
class Scan:
    frame: Frame
    glimpses: list[Glimpse]
    dense: bool
    """Whether frames have come so fast that a passing face has had several chances to be seen."""
    slots: int
    """How many frames it stands for: more than one where frames are far apart, or were dropped."""


class Scanner:
    def __init__(
        self, detector: Detector, media: Media, options: Options, limits: MediaLimits
    ) -> None:
        self._detector = detector
        self._media = media
        self._options = options
        self._limits = limits
        self._motion = Motion() if media.info.kind == "video" else None
        self._rests_until_s = 0.0

    def scans(self) -> Iterator[Scan]:
        last_slot, first_s, scanned = -1, 0.0, 0
        for frame in self._media.frames():
            slot = slot_of(frame.time_s, _INTERVAL_S)
            # A clip may be only a few frames long, so the first ones are all used.
            opening = scanned < self._options.max_frames
            if slot != last_slot or opening:
                slots = max(slot - last_slot, 1) if scanned else 1
                last_slot, first_s = slot, first_s if scanned else frame.time_s
                scanned += 1
                dense = self._motion is not None and scanned > 2 + 3 * (frame.time_s - first_s)
                glance = not opening and frame.time_s < self._rests_until_s
                faces = self._glance(frame) if glance else self._search(frame)
                yield Scan(frame, self._glimpses(frame, faces), dense, slots)
            if scanned == self._options.max_frames and isinstance(self._media, Clip):
                self._media.wanted_every_s = _INTERVAL_S

    def _search(self, frame: Frame) -> list[Detection]:
        whole = (0, 0, frame.width, frame.height)
        region = self._motion.region(frame) if self._motion else whole
        region = region and _within(region, self._zone(frame))
        if region is None:
            return []
        detector = self._detector
        scale = search_scale(detector, frame, self._options.min_face_px)
        faces = find_faces(detector, frame, region, scale)
        # What seems a small face in a still may be part of one that fills it.
        small_px = min(whole[2:]) / 4 if detector.needs_margin and not self._motion else 0
        if region == whole and all(face.box.size < small_px for face in faces):
            faces = find_close_up(detector, frame, faces)
        saved_px = region[2] * region[3] * scale**2 - len(faces) * GLANCE_AREA
        if self._motion and saved_px > 2 * detector.cheap_area:
            self._rests_until_s = frame.time_s + _LONGEST_REST_S
        return faces

    def _glance(self, frame: Frame) -> list[Detection]:
        """After a costly search, the next frame is searched only around the faces just seen."""
        assert self._motion is not None
        self._rests_until_s = 0
        return find_again(self._detector, frame, self._motion.faces_since(frame.time_s - _FRESH_S))

    def _glimpses(self, frame: Frame, faces: list[Detection]) -> list[Glimpse]:
        least_px, zone = self._options.min_face_px or 0, self._zone(frame)
        faces = [f for f in faces if f.box.size >= least_px and zone.contains(*f.box.centre)]
        self._limits.check_faces(len(faces))
        if self._motion:
            self._motion.note_faces(frame.time_s, [face.box for face in faces])
        return [Glimpse.take(frame, face) for face in faces]

    def _zone(self, frame: Frame) -> Box:
        zone = self._options.zone or Box(0, 0, 1, 1)
        width, height = frame.width, frame.height
        return Box(zone.x * width, zone.y * height, zone.width * width, zone.height * height)


def _within(region: Region, zone: Box) -> Region | None:
    # A face whose centre is in the zone may reach out of it.
    shared = Box(*region).intersection(zone.grown(1.5)).rounded()
    return shared if min(shared[2:]) > 0 else None
