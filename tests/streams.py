"""Cameras on loopback: MJPEG from a thread, and RTSP from GStreamer's server."""

import subprocess
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from tests.corpus import jpeg
from tests.pictures import BACKGROUND, HEIGHT, WIDTH, scene
from tests.stores import NOT_INSTALLED

SYSTEM_PYTHON = "/usr/bin/python3"


class Loopback(ThreadingHTTPServer):
    def __init__(self, handler, port=0):
        super().__init__(("127.0.0.1", port), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.closed = False
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.closed = True
        self.shutdown()
        self.server_close()


class Quiet(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass


class MjpegCamera(Loopback):
    """Shows two places side by side, each empty or with one of the cast."""

    def __init__(self, port=0, fps=15):
        self.fps = fps
        self.viewers = 0
        self.frozen = False
        self.show()
        super().__init__(_Frames, port)

    def show(self, left=None, right=None):
        empty = np.full((HEIGHT, WIDTH), BACKGROUND, np.uint8)
        self.picture = jpeg(np.hstack([scene(n, 2) if n else empty for n in (left, right)]))


class _Frames(Quiet):
    def do_GET(self):
        camera = self.server
        self.send_response(200)
        self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
        self.end_headers()
        camera.viewers += 1
        with suppress(OSError):
            while not camera.closed:
                picture = camera.picture
                head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(picture)}"
                if not camera.frozen:
                    self.wfile.write(head.encode() + b"\r\n\r\n" + picture + b"\r\n")
                time.sleep(1 / camera.fps)
        camera.viewers -= 1


class RtspServer:
    def __init__(self, *files, login="-"):
        probe = "import gi; gi.require_version('GstRtspServer', '1.0')"
        if (
            not Path(SYSTEM_PYTHON).exists()
            or subprocess.run([SYSTEM_PYTHON, "-c", probe]).returncode
        ):
            pytest.skip(f"GStreamer's RTSP {NOT_INSTALLED}")
        self._arguments = [login, *map(str, files)]
        self.port = 0
        self.started = {}
        """By file number, the Unix time at which it last began to play."""

    def __enter__(self):
        script = Path(__file__).with_name("rtsp_server.py")
        command = [SYSTEM_PYTHON, "-I", script, str(self.port), *self._arguments]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.port = int(self.process.stdout.readline())
        threading.Thread(target=self._note_starts, args=(self.process.stdout,), daemon=True).start()
        return self

    def _note_starts(self, lines):
        with lines:
            for number, moment in map(str.split, lines):
                self.started[int(number)] = float(moment)

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def url(self, number=0, login=None):
        return f"rtsp://{f'{login}@' if login else ''}127.0.0.1:{self.port}/{number}"
