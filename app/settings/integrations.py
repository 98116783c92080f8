"""Settings for cameras, events and the DeepStack API."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, IPvAnyNetwork, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode

from app.addresses import check_url

Topic = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*$")]


class IntegrationSettings(BaseSettings):
    max_cameras: int = Field(default=64, ge=0)
    camera_workers: PositiveInt | None = None
    camera_timeout_s: PositiveFloat = 10
    takeover_s: float = Field(default=10, ge=1)

    event_retention_hours: float = Field(default=72, gt=0, le=24 * 365)
    max_event_streams: PositiveInt = 200
    max_webhooks: PositiveInt = 100
    webhook_timeout_s: PositiveFloat = 15

    mqtt_url: SecretStr | None = None
    mqtt_topic: Topic = "limen"
    mqtt_discovery: bool = True
    mqtt_discovery_topic: Topic = "homeassistant"

    deepstack_gallery: str | None = Field(default=None, pattern=r"^[A-Za-z0-9_-]{1,64}$")
    deepstack_allow: Annotated[list[IPvAnyNetwork], NoDecode] = []

    @field_validator("mqtt_url")
    @classmethod
    def _broker(cls, url: SecretStr | None) -> SecretStr | None:
        if url is None:
            return None
        checked = check_url(url.get_secret_value(), ("mqtt", "mqtts"))
        if urlsplit(checked).path.strip("/"):
            raise ValueError("takes no path; the topic is LIMEN_MQTT_TOPIC")
        return SecretStr(checked)

    @field_validator("deepstack_allow", mode="before")
    @classmethod
    def _listed(cls, networks: object) -> object:
        return networks.replace(",", " ").split() if isinstance(networks, str) else networks
