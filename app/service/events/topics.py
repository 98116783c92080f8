"""What goes to which MQTT topic, Home Assistant's discovery included. No topic holds a name."""

from dataclasses import dataclass, field
from datetime import timedelta
from importlib.metadata import version

from pydantic_core import to_json

from app.service.schemas.common import SubjectRef
from app.service.schemas.events import Event
from app.settings import Settings
from app.store.schema import now

STILL_NEWS = timedelta(seconds=60)
"""An older event, held back by an outage, must not make an automation open a door."""
NAME_OR_DECISION = "{{ value_json.subject.name if value_json.subject else value_json.decision }}"


@dataclass(frozen=True)
class Message:
    topic: str
    payload: bytes
    owner: dict[str, str] = field(default_factory=dict)
    """With a `subject_id` or a `camera_id`, it is retained until that is deleted."""


class Topics:
    def __init__(self, settings: Settings) -> None:
        self._base = settings.mqtt_topic
        self._node = settings.mqtt_topic.replace("/", "_")
        self._discovery = settings.mqtt_discovery_topic if settings.mqtt_discovery else None
        self._version = version("limen")
        self.status = f"{self._base}/status"
        self.home_assistant_status = f"{settings.mqtt_discovery_topic}/status"

    def for_event(self, event: Event) -> list[Message]:
        seen, messages = event.data, [Message(f"{self._base}/events", to_json(event))]
        if seen.camera_id and now() - event.timestamp < STILL_NEWS:
            messages.append(Message(self._camera(seen.camera_id), to_json(seen)))
        if subject := seen.subject:
            messages += self._subject_sensor(subject)
            messages.append(
                Message(self._subject(subject.id), to_json(seen), {"subject_id": subject.id})
            )
        return messages

    def camera_sensor(self, camera_id: str, name: str) -> list[Message]:
        return self._sensor(
            {"camera_id": camera_id},
            self._camera(camera_id),
            name=f"{name} last face",
            value_template=NAME_OR_DECISION,
            force_update=True,
            icon="mdi:cctv",
        )

    def _subject_sensor(self, subject: SubjectRef) -> list[Message]:
        return self._sensor(
            {"subject_id": subject.id},
            self._subject(subject.id),
            name=f"{subject.name} last seen",
            value_template="{{ value_json.seen_at }}",
            device_class="timestamp",
            icon="mdi:face-recognition",
        )

    def _sensor(self, owner: dict[str, str], topic: str, **particular: object) -> list[Message]:
        if self._discovery is None:
            return []
        [owner_id] = owner.values()
        config = {
            "unique_id": f"{self._node}_{owner_id}",
            "state_topic": topic,
            "json_attributes_topic": topic,
            "availability_topic": self.status,
            "device": {"identifiers": [self._node], "name": "Limen", "sw_version": self._version},
            "origin": {"name": "Limen", "sw_version": self._version},
        }
        at = f"{self._discovery}/sensor/{self._node}/{owner_id}/config"
        return [Message(at, to_json(config | particular), owner)]

    def _camera(self, camera_id: str) -> str:
        return f"{self._base}/cameras/{camera_id}"

    def _subject(self, subject_id: str) -> str:
        return f"{self._base}/subjects/{subject_id}"
