"""Settings for cameras, events and the DeepStack API."""

from pydantic_settings import BaseSettings


class IntegrationSettings(BaseSettings):
    pass
