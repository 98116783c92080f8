"""Sends requests at and past the default limits, with each process capped at 2 GB of data.

    python -m benchmarks.limits

It uses the neural models if LIMEN_MODELS_DIR names them.
"""

import io
import os
import struct
import tempfile
import time
import zlib
from pathlib import Path

from PIL import Image

from benchmarks.measuring import peak_mb
from tests.pictures import photo, scene
from tests.serving import LIMEN, Server

CAPPED = ("prlimit", f"--data={2 * 1024**3}", *LIMEN)


def picture(width, height, kind):
    canvas = Image.new("RGB", (width, height), "grey")
    canvas.paste(Image.fromarray(scene("ada", 2)).resize((2400, 2800)), (2000, 1000))
    canvas.save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


def png_claiming(side):
    Image.new("RGB", (1, 1)).save(buffer := io.BytesIO(), "PNG")
    real = buffer.getvalue()
    header = b"IHDR" + struct.pack(">II", side, side) + real[24:29]
    return real[:12] + header + struct.pack(">I", zlib.crc32(header)) + real[33:]


def padded(folder, size):
    path = Path(folder, str(size))
    path.write_bytes(photo("ada", 2))
    os.truncate(path, size)
    return path.open("rb")


def main():
    settings = {"models_dir": os.environ.get("LIMEN_MODELS_DIR"), "workers": 1}
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(folder, command=CAPPED, **settings) as server,
    ):
        gallery = server.api.new_gallery()
        server.api.enrol(gallery, "ada", photo("ada", 0), photo("ada", 1))
        requests = {
            "a PNG that claims 60,000 x 60,000": [png_claiming(60_000)],
            "1,001 files": [photo("ada", 2)] * 1001,
            "1,000 files": [photo("ada", 2)] * 1000,
            "an upload of 1.1 GB": [padded(folder, 1_100_000_000)],
            "an upload of 1.0 GB": [padded(folder, 1_000_000_000)],
            "a JPEG of 120 megapixels": [picture(12_000, 10_000, "JPEG")],
            "a PNG of 120 megapixels": [picture(12_000, 10_000, "PNG")],
        }
        for name, files in requests.items():
            started = time.monotonic()
            reply = server.api.upload(f"{gallery}/identify", *files)
            outcome = reply.json().get("code") or [f["decision"] for f in reply.json()["faces"]]
            peaks = [round(peak_mb(process)) for process in (server.process, *server.workers())]
            print(
                f"{name}: {reply.status_code} {outcome} in {time.monotonic() - started:.2f} s; "
                f"peak MB so far of service and worker: {peaks}"
            )


if __name__ == "__main__":
    main()
