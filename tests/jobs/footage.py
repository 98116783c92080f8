"""Long clips made cheaply, and ZIPs as other systems write them."""

import io
import zipfile
from fractions import Fraction

import av
import numpy as np

from tests.corpus import write_clip
from tests.pictures import BACKGROUND, HEIGHT, WIDTH, scene

FPS = 5
VISIT_EVERY_S = 6


def repeated(source, path, times):
    """A clip that plays `source` over and over, without encoding it again."""
    with av.open(str(path), "w") as output:
        stream = None
        for turn in range(times):
            with av.open(str(source)) as segment:
                original = segment.streams.video[0]
                stream = stream or output.add_stream_from_template(original)
                length = Fraction(original.frames) / original.average_rate / original.time_base
                for packet in segment.demux(original):
                    if packet.dts is not None:
                        packet.pts += int(turn * length)
                        packet.dts += int(turn * length)
                        packet.stream = stream
                        output.mux(packet)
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
    return repeated(segment, folder / "visits.mp4", times).read_bytes()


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
