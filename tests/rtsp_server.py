"""Plays H.264 MP4 files in real time over RTSP on loopback. Run it with the system's Python.

    rtsp_server.py PORT LOGIN FILE...

The files are at /0, /1 and so on, from their start for each client. LOGIN is USER:PASSWORD or -.
It prints its port, then the number of the file and the Unix time whenever one starts to play.
"""

import sys
import time

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402


def require_login(server, login):
    auth, token = GstRtspServer.RTSPAuth(), GstRtspServer.RTSPToken()
    token.set_string("media.factory.role", "viewer")
    auth.add_basic(GstRtspServer.RTSPAuth.make_basic(*login.split(":", 1)), token)
    server.set_auth(auth)


def mount(server, number, file):
    def note_start(_media, state):
        if state == Gst.State.PLAYING:
            print(number, time.time(), flush=True)

    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch(
        f'( filesrc location="{file}" ! qtdemux ! h264parse ! rtph264pay name=pay0 pt=96 )'
    )
    factory.connect("media-configure", lambda _, media: media.connect("new-state", note_start))
    rights = GstRtspServer.RTSPPermissions()
    for right in ("media.factory.access", "media.factory.construct"):
        rights.add_permission_for_role("viewer", right, True)
    factory.set_permissions(rights)
    server.get_mount_points().add_factory(f"/{number}", factory)


def main(port, login, *files):
    Gst.init(None)
    server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
    if login != "-":
        require_login(server, login)
    for number, file in enumerate(files):
        mount(server, number, file)
    server.attach(None)
    print(server.get_bound_port(), flush=True)
    GLib.MainLoop().run()


if __name__ == "__main__":
    main(*sys.argv[1:])
