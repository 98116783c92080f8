"""Which frames of a piece of media are searched for faces, and which parts of them."""

from collections.abc import Iterator
from dataclasses import dataclass

from app.faces.box import Box
from app.faces.detection import Detector, find_close_up, find_faces, search_scale
from app.faces.glimpse import Glimpse
from app.faces.motion import Motion
from app.media.clip import Clip, slot_of
from app.media.frame import Frame, Media, Region
from app.media.info import MediaLimits
from app.options import Options

_INTERVAL_S = 2 / 15
"""Frames closer than this add little, and a walking face moves under half its size."""


@dataclass(frozen=True)
class Scan:
    frame: Frame
    glimpses: list[Glimpse]
    dense: bool
    """Whether frames have come so fast that a passing face has had several chances to be seen."""


class Scanner:
    def __init__(
        self, detector: Detector, media: Media, options: Options, limits: MediaLimits
    ) -> None:
        self._detector = detector
        self._media = media
        self._options = options
        self._limits = limits
        self._motion = Motion() if media.info.kind == "video" else None

    def scans(self) -> Iterator[Scan]:
        last_slot, first_s, scanned = -1, 0.0, 0
        for frame in self._media.frames():
            slot = slot_of(frame.time_s, _INTERVAL_S)
            # A clip may be only a few frames long, so the first ones are all used.
            if slot != last_slot or scanned < self._options.max_frames:
                last_slot, first_s = slot, first_s if scanned else frame.time_s
                scanned += 1
                dense = self._motion is not None and scanned > 2 + 3 * (frame.time_s - first_s)
                yield Scan(frame, self._glimpses(frame), dense)
            if scanned == self._options.max_frames and isinstance(self._media, Clip):
                self._media.wanted_every_s = _INTERVAL_S

    def _glimpses(self, frame: Frame) -> list[Glimpse]:
        whole = (0, 0, frame.width, frame.height)
        region = self._motion.region(frame) if self._motion else whole
        zone = self._zone(frame)
        region = region and _within(region, zone)
        if region is None:
            return []
        scale = search_scale(self._detector, frame, self._options.min_face_px)
        faces = find_faces(self._detector, frame, region, scale)
        # What seems a small face in a still may be part of one that fills it.
        small_px = 0 if self._motion else min(whole[2:]) / 4
        if region == whole and all(face.box.size < small_px for face in faces):
            faces = find_close_up(self._detector, frame, faces)
        least_px = self._options.min_face_px or 0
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
