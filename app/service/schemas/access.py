from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from app.service.schemas.common import GalleryName, Input, Output, Text

Role = Literal["admin", "enrol", "review", "identify"]


class NewKey(Input):
    name: Text = Field(examples=["front-door recorder"])
    role: Role
    galleries: list[GalleryName] | None = Field(None, min_length=1, max_length=1000)
    """The only galleries that the key may use. By default, all."""


class Caller(Output):
    id: str
    name: str
    role: Role
    galleries: list[str] | None


class Key(Caller):
    created_at: datetime
    revoked_at: datetime | None


class IssuedKey(Key):
    key: str
    """The secret. It is shown this once."""


class AuditEntry(Output):
    id: str
    at: datetime
    key_id: str
    """`admin` for the admin key, and `limen` for what the service does by itself."""
    request_id: str | None
    action: str = Field(examples=["identify"])
    gallery: str | None
    model: str | None
    input_sha256: str | None
    """Of the file; for several, of their hexadecimal hashes joined in order."""
    outcome: str = Field(examples=["match"])
    subject_ids: list[str]
    details: dict[str, Any]
