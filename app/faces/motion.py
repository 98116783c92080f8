"""Which part of a frame is worth searching: what has changed, and where faces were."""

from collections.abc import Sequence

import cv2
import numpy as np

from app.arrays import Pixels
from app.faces.box import Box
from app.faces.observed import LONGEST_GAP_S
from app.media.frame import Frame, Region

_CELL_PX = 8
_CHANGE_LEVELS = 8
_SWEEP_S = 5.0
"""The whole frame is searched this often, for a face that crept in."""
_MARGIN_PX = 48


class Motion:
    def __init__(self) -> None:
        self._searched: Pixels | None = None
        """Each cell as it looked when it was last searched."""
        self._swept_s = 0.0
        self._faces: list[tuple[float, Box]] = []
        """When and where each face was last seen."""

    def note_faces(self, time_s: float, boxes: Sequence[Box]) -> None:
        """A face that is missed keeps its place searched for as long as its track lasts."""
        self._faces = [
            (seen_s, old)
            for seen_s, old in self._faces
            if time_s - seen_s <= LONGEST_GAP_S and not any(map(old.overlap, boxes))
        ] + [(time_s, box) for box in boxes]

    def faces_since(self, time_s: float) -> list[Box]:
        return [box for seen_s, box in self._faces if seen_s >= time_s]

    def region(self, frame: Frame) -> Region | None:
        whole = (0, 0, frame.width, frame.height)
        cells = frame.grey(1 / _CELL_PX)
        if self._searched is None or frame.time_s - self._swept_s >= _SWEEP_S:
            self._searched, self._swept_s = cells, frame.time_s
            return whole
        changed = (cv2.absdiff(cells, self._searched) > _CHANGE_LEVELS).astype(np.uint8)
        # A face covers several cells; a lone one is noise, or the camera's clock.
        changed[cv2.boxFilter(changed, -1, (3, 3), normalize=False) < 3] = 0
        parts = [face.grown(1.5) for _, face in self._faces]
        if changed.any():
            # Only the edges of a large, slow face change.
            parts.append(Box(*cv2.boundingRect(changed)).scaled(_CELL_PX).grown(1.5))
        if not parts:
            return None
        left = min(part.x for part in parts) - _MARGIN_PX
        top = min(part.y for part in parts) - _MARGIN_PX
        right = max(part.x + part.width for part in parts) + _MARGIN_PX
        bottom = max(part.y + part.height for part in parts) + _MARGIN_PX
        area = Box(left, top, right - left, bottom - top).intersection(Box(*whole))
        x, y, width, height = area.scaled(1 / _CELL_PX).rounded()
        self._searched[y : y + height, x : x + width] = cells[y : y + height, x : x + width]
        return area.rounded() if min(width, height) else None
