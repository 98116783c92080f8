"""Who is acting, and the entry that each act leaves in the audit log."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from app.errors import Forbidden
from app.service.schemas.access import Role
from app.store import audit
from app.store.galleries import GalleryRow
from app.store.schema import new_id, now


@dataclass(frozen=True)
class Actor:
    id: str
    name: str
    role: Role
    galleries: list[str] | None = None
    """The only galleries allowed; None allows all."""
    request_id: str | None = None

    def require_gallery(self, name: str) -> None:
        if self.galleries is not None and name not in self.galleries:
            raise Forbidden("gallery_forbidden", "This key is limited to other galleries.")

    def log(
        self,
        connection: Connection,
        action: str,
        gallery: GalleryRow | None = None,
        *,
        subject_ids: Iterable[str] = (),
        outcome: str = "done",
        input_sha256: str | None = None,
        entry_id: str | None = None,
        **details: Any,
    ) -> None:
        """Call it in the transaction of the act. `details` must hold nothing personal."""
        entry = {
            "id": entry_id or new_id(),
            "at": now(),
            "key_id": self.id,
            "request_id": self.request_id,
            "action": action,
            "gallery": gallery.name if gallery else None,
            "model": gallery.model if gallery else None,
            "input_sha256": input_sha256,
            "outcome": outcome,
            "subject_ids": sorted(set(subject_ids)),
            "details": details,
        }
        audit.insert(connection, entry)


LIMEN_ITSELF = Actor("limen", "Limen", "admin")
