"""Long clips made cheaply, and ZIPs as other systems write them."""

import io
import zipfile

import av
import numpy as np

from tests.corpus import write_clip
from tests.pictures import BACKGROUND, HEIGHT, WIDTH, scene

FPS = 5
VISIT_EVERY_S = 6
QUICK = {"min_face_px": 80}
"""Options under which `visits` is searched at a smaller scale."""


def joined(sources, path):
    """Clips of one encoding end to end, without encoding them again."""
    with av.open(str(path), "w") as output:
        stream, offset = None, 0
        for source in sources:
            with av.open(str(source)) as segment:
                original = segment.streams.video[0]
                stream = stream or output.add_stream_from_template(original)
                for packet in segment.demux(original):
                    if packet.dts is not None:
                        packet.pts += offset
                        packet.dts += offset
                        packet.stream = stream
                        output.mux(packet)
                offset += int(original.frames / original.average_rate / original.time_base)
    return path


def visits(folder, times, visitor="ada", staying=None):
    """The visitor is in view for two seconds of every six. Someone may stay beside her."""
    empty = np.full((HEIGHT, WIDTH), BACKGROUND, np.uint8)
    frames = [
        scene(visitor, 2, step - 10) if FPS <= step < 3 * FPS else empty
        for step in range(VISIT_EVERY_S * FPS)
    ]
    if staying:
        frames = [np.hstack([frame, empty[:, :100], scene(staying, 3)]) for frame in frames]
    segment = write_clip(folder / "segment.mp4", frames, FPS)
    return joined([segment] * times, folder / "visits.mp4").read_bytes()


def visits_of(results, external_id):
    """Which turns of `visits` the results name the person in, with any repeats."""
    named = [result["face"] for result in results if result["face"]["subject"]]
    starts = [f["track"]["start_s"] for f in named if f["subject"]["external_id"] == external_id]
    return sorted(int(start_s // VISIT_EVERY_S) for start_s in starts)


class _Unflagged(zipfile.ZipInfo):
    def _encodeFilenameFlags(self):
        return self.raw_name, self.flag_bits


def zip_of(files, compression=zipfile.ZIP_DEFLATED):
    """A name in bytes is written as it is, and not marked as UTF-8."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            if isinstance(name, bytes):
                raw, name = name, _Unflagged(name.decode("cp437"))
                name.raw_name = raw
            archive.writestr(name, content)
    return buffer.getvalue()
