"""The settings of the service itself, and how they are read."""

import difflib
import os
from pathlib import Path
from typing import Literal

import platformdirs
from dotenv import dotenv_values
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import SettingsConfigDict

from app.concurrency import usable_cores
from app.errors import InvalidInput
from app.media.info import MediaLimits
from app.settings.integrations import IntegrationSettings

PREFIX = "LIMEN_"
ENV_FILE_ENCODING = "utf-8-sig"
READ_BY_TESTS = {"LIMEN_TEST_DATA", "LIMEN_TEST_DATABASE_URL"}


class Settings(IntegrationSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX,
        env_file=".env",
        env_file_encoding=ENV_FILE_ENCODING,
        env_ignore_empty=True,
        extra="ignore",
    )

    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("limen", False))
    models_dir: Path = Field(default_factory=lambda given: given["data_dir"] / "models")
    database_url: SecretStr | None = None
    redis_url: SecretStr | None = None
    admin_key: SecretStr | None = Field(default=None, min_length=8)
    offline: bool = False
    default_descriptor: str | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    url: str | None = None
    api_key: SecretStr | None = None

    workers: PositiveInt = Field(default_factory=lambda: min(usable_cores(), 8))
    float32: bool = False
    queue_size: int = Field(default=64, ge=0)
    queue_timeout_s: PositiveFloat = 30
    stall_timeout_s: PositiveFloat = 30
    shutdown_timeout_s: PositiveInt = 20
    job_slots: PositiveInt = Field(default_factory=lambda: min(usable_cores(), 8))
    job_niceness: int = Field(default=10, ge=0, le=19)
    job_lease_s: float = Field(default=20, ge=3, le=3600)

    max_upload_bytes: PositiveInt = 1024**3
    max_files: PositiveInt = 1000
    max_pixels: PositiveInt = MediaLimits.max_pixels
    max_clip_s: PositiveFloat = MediaLimits.max_clip_s
    max_faces_per_frame: PositiveInt = MediaLimits.max_faces_per_frame
    max_json_bytes: PositiveInt = 1024**2
    max_json_depth: int = Field(default=32, ge=2, le=128)
    max_requests_per_minute: PositiveInt = 60_000
    max_samples_per_subject: PositiveInt = 500
    max_cohort_faces: PositiveInt = 2000
    max_job_upload_bytes: PositiveInt = 32 * 1024**3
    max_job_clip_s: PositiveFloat = 24 * 3600
    max_queued_jobs: PositiveInt = 10_000
    max_zip_entries: PositiveInt = 100_000
    max_unpacked_bytes: PositiveInt = 64 * 1024**3

    sighting_retention_days: float = Field(default=30, gt=0, le=36_500)
    possible_crop_hours: float = Field(default=72, gt=0, le=72)
    audit_retention_days: float = Field(default=365, gt=0, le=36_500)
    job_retention_days: float = Field(default=7, gt=0, le=36_500)
    purge_after_minutes: float = Field(default=60, ge=0, le=100_000)
    housekeeping_interval_s: PositiveFloat = 30

    @field_validator("data_dir", "models_dir")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        return folder.expanduser().absolute()

    @field_validator("redis_url")
    @classmethod
    def _names_redis(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("redis://", "rediss://")):
            raise ValueError("must be redis://:PASSWORD@HOST:PORT, or rediss:// for TLS")
        return url

    @field_validator("log_level", mode="before")
    @classmethod
    def _any_case(cls, level: str) -> str:
        return level.lower()

    @property
    def sqlite_file(self) -> Path:
        return self.data_dir / "limen.db"

    @property
    def admin_key_file(self) -> Path:
        return self.data_dir / "admin.key"

    def known_admin_key(self) -> str | None:
        """The one that is set, or else the one that an earlier start made."""
        if self.admin_key:
            return self.admin_key.get_secret_value().strip()
        file = self.admin_key_file
        return file.read_text(ENV_FILE_ENCODING).strip() if file.exists() else None

    @property
    def url_file(self) -> Path:
        """Where the service notes its address for the command line."""
        return self.data_dir / "service.url"

    @property
    def media_limits(self) -> MediaLimits:
        return MediaLimits(self.max_pixels, self.max_clip_s, self.max_faces_per_frame)


def load_settings() -> Settings:
    """Read the settings, and refuse a misspelt name rather than run on its default."""
    known = {PREFIX + name.upper() for name in Settings.model_fields} | READ_BY_TESTS
    for name in [*os.environ, *dotenv_values(".env", encoding=ENV_FILE_ENCODING)]:
        if name.upper().startswith(PREFIX) and name.upper() not in known:
            nearest = difflib.get_close_matches(name.upper(), known, n=1, cutoff=0.8)
            hint = f" Did you mean {nearest[0]}?" if nearest else ""
            raise InvalidInput("unknown_setting", f"{name} is not a setting of Limen.{hint}")
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"{PREFIX}{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors())
        raise InvalidInput("invalid_setting", " ".join(faults)) from None
