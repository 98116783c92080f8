"""Receivers of events on loopback: an event stream's client, a webhook receiver and Mosquitto."""

import json
import os
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress

import httpx
import pytest
from paho.mqtt import client as mqtt

from tests.serving import eventually
from tests.stores import NOT_INSTALLED
from tests.streams import Loopback, Quiet


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class EventStream:
    """Collects events, each with the Unix time at which it `arrived`."""

    def __init__(self, api, headers=None, **query):
        request = api.build_request("GET", "/v1/events/stream", params=query, headers=headers)
        self._reply = api.send(request, stream=True).raise_for_status()
        self.events = []
        self.ended = threading.Event()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with suppress(httpx.TransportError, httpx.StreamError):
            for line in self._reply.iter_lines():
                field, _, value = line.partition(": ")
                if field == "data":
                    self.events.append(json.loads(value) | {"arrived": time.time()})
        self._reply.close()
        self.ended.set()

    def wait_for(self, count):
        """The `data` of all so far, once there are that many."""
        eventually(lambda: len(self.events) >= count, 40)
        return [event["data"] for event in self.events]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(OSError):
            wire = self._reply.extensions["network_stream"].get_extra_info("socket")
            wire.shutdown(socket.SHUT_RDWR)
        assert self.ended.wait(20)


class Receiver(Loopback):
    """Answers with each of `statuses` in turn, and then with 204."""

    def __init__(self, port=0, statuses=()):
        self.statuses = list(statuses)
        self.calls = []
        super().__init__(_Calls, port)


class _Calls(Quiet):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.calls.append((self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        self.send_response(self.server.statuses.pop(0) if self.server.statuses else 204)
        self.send_header("Location", "/elsewhere")
        self.end_headers()


class Mosquitto:
    """Keeps its retained messages from one start to the next."""

    USER, PASSWORD = "limen", "s3cret/#word"

    def __init__(self, folder):
        self._program = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")
        if self._program is None:
            pytest.skip(f"The Mosquitto {NOT_INSTALLED}")
        self.port, self._config = free_port(), folder / "mosquitto.conf"
        logins = folder / "logins"
        subprocess.run(
            ["mosquitto_passwd", "-c", "-b", logins, self.USER, self.PASSWORD], check=True
        )
        self._config.write_text(
            f"user {folder.owner()}\nlistener {self.port} 127.0.0.1\npassword_file {logins}\n"
            f"persistence true\npersistence_location {folder}/\nlog_dest none\n"
        )

    def __enter__(self):
        self._process = subprocess.Popen([self._program, "-c", self._config])
        eventually(self._listens)
        return self

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait()

    @contextmanager
    def subscribed(self):
        """A growing list of (topic, payload), which starts with all that is retained."""
        messages, caught_up = [], threading.Event()

        def on_message(_client, _data, message):
            if message.topic == "marker":
                caught_up.set()
            else:
                messages.append((message.topic, message.payload.decode()))

        client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
        client.username_pw_set(self.USER, self.PASSWORD)
        client.on_message = on_message
        client.connect("127.0.0.1", self.port)
        client.subscribe("#")
        client.publish("marker")
        client.loop_start()
        try:
            assert caught_up.wait(20)
            yield messages
        finally:
            client.disconnect()
            client.loop_stop()

    def retained(self):
        with self.subscribed() as messages:
            return dict(messages)
