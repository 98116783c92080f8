"""Publishes events to an MQTT broker, and clears what it retains about the erased."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import unquote, urlsplit

import aiomqtt
from sqlalchemy.exc import IntegrityError

from app.service.context import Limen
from app.service.events.calling import trusted_certificates
from app.service.events.duties import Duty
from app.service.events.feed import Feed, read
from app.service.events.topics import Message, Topics
from app.service.logs import log
from app.store import cameras, events, retained
from app.store.events import Filter

MARK = "mqtt"
CHECK_S = 1
LONGEST_PAUSE_S = 30
AT_LEAST_ONCE = 1
ORPHANS_A_ROUND = 500


class Publisher:
    def __init__(self, limen: Limen, feed: Feed, url: str) -> None:
        self._limen = limen
        self._feed = feed
        self._url = urlsplit(url)
        self._topics = Topics(limen.settings)
        self._duty = Duty(limen, MARK)
        self._cameras: dict[str, str] = {}
        """The names under which this connection has announced them."""

    async def run(self) -> None:
        await self._duty.perform(self._stay_connected)

    async def _stay_connected(self) -> None:
        await asyncio.to_thread(self._start_at_head)
        pause_s = 1
        while not self._feed.closed:
            try:
                async with self._client() as client:
                    log("mqtt connected")
                    pause_s = 1
                    await self._serve(client)
            except aiomqtt.MqttError as error:
                log("mqtt failed", logging.WARNING, cause=str(error))
                await asyncio.sleep(pause_s)
                pause_s = min(pause_s * 2, LONGEST_PAUSE_S)

    def _client(self) -> aiomqtt.Client:
        url, secure = self._url, self._url.scheme == "mqtts"
        return aiomqtt.Client(
            url.hostname or "",
            url.port or (8883 if secure else 1883),
            username=unquote(url.username) if url.username else None,
            password=unquote(url.password) if url.password else None,
            tls_context=trusted_certificates() if secure else None,
            will=aiomqtt.Will(self._topics.status, "offline", AT_LEAST_ONCE, retain=True),
            keepalive=20,
            timeout=5,
        )

    async def _serve(self, client: aiomqtt.Client) -> None:
        self._cameras = {}
        await client.subscribe(self._topics.home_assistant_status)
        await client.publish(self._topics.status, "online", AT_LEAST_ONCE, retain=True)
        listening = asyncio.create_task(self._listen(client))
        try:
            while not (self._feed.closed or listening.done()):
                await self._feed.wait_past(await self._publish_round(client), CHECK_S)
        finally:
            listening.cancel()
            # A broker sends the will only when the connection breaks.
            with suppress(aiomqtt.MqttError):
                await client.publish(self._topics.status, "offline", retain=True, timeout=1)

    async def _listen(self, client: aiomqtt.Client) -> None:
        """Ends when the connection does."""
        with suppress(aiomqtt.MqttError):
            async for message in client.messages:
                if message.payload == b"online":
                    self._cameras = {}

    async def _publish_round(self, client: aiomqtt.Client) -> int:
        """Returns the position after which there is nothing to do yet."""
        try:
            before, reached, messages, orphans = await asyncio.to_thread(self._gather)
        except IntegrityError:
            return -1
        for message in messages:
            await client.publish(message.topic, message.payload, AT_LEAST_ONCE, bool(message.owner))
        for topic in orphans:
            await client.publish(topic, b"", AT_LEAST_ONCE, retain=True)
        if reached != before or orphans:
            await asyncio.to_thread(self._done, reached, orphans)
        return reached

    def _start_at_head(self) -> None:
        with self._limen.database.write() as connection:
            if events.mark(connection, MARK) is None:
                events.set_mark(connection, MARK, events.mark(connection, events.HEAD) or 0)

    def _gather(self) -> tuple[int, int, list[Message], Sequence[str]]:
        with self._limen.database.read() as connection:
            position = events.mark(connection, MARK) or 0
            orphans = retained.orphans(connection, ORPHANS_A_ROUND)
            names = {row["id"]: row["name"] for row in cameras.every(connection)}
        changed = names.items() - self._cameras.items()
        messages = [
            message for camera in changed for message in self._topics.camera_sensor(*camera)
        ]
        found, reached = read(self._limen, position, Filter())
        messages += [message for event in found for message in self._topics.for_event(event)]
        if owners := {message.topic: message.owner for message in messages if message.owner}:
            # Noted before it is published, so that no retained message goes unknown. If an owner
            # has just been erased, this fails, and the next round no longer finds its events.
            with self._limen.database.write(flush=False) as connection:
                for topic, owner in owners.items():
                    retained.note(connection, topic, **owner)
        self._cameras = names
        return position, reached, messages, orphans

    def _done(self, position: int, cleared: Sequence[str]) -> None:
        with self._limen.database.write(flush=False) as connection:
            events.set_mark(connection, MARK, position)
            retained.forget(connection, cleared)
