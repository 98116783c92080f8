"""Gives a retried search its first answer, and records nothing twice."""

import hashlib
from dataclasses import dataclass

from sqlalchemy import Connection

from app.errors import InvalidInput
from app.service.actor import Actor
from app.service.context import Limen
from app.service.recording import refresh_names
from app.service.schemas.identification import Identification, SearchOptions
from app.store import replies


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@dataclass(frozen=True)
class Attempt:
    id: str
    fingerprint: str
    options: SearchOptions

    @classmethod
    def of(
        cls, actor: Actor, idempotency_key: str, options: SearchOptions, *request: object
    ) -> "Attempt":
        fields = options.model_dump_json(include=set(SearchOptions.model_fields))
        return cls(digest(actor.id, idempotency_key), digest(fields, *request), options)

    def first_answer(self, limen: Limen) -> Identification | None:
        with limen.database.read() as connection:
            row = replies.find(connection, self.id)
        if row is None:
            return None
        if row["fingerprint"] != self.fingerprint:
            raise InvalidInput(
                "idempotency_key_reused", "This `Idempotency-Key` was used for another request."
            )
        answer = Identification(**row["body"] | {"reference": self.options.reference})
        with limen.database.write(flush=False) as connection:
            refresh_names(connection, answer.faces)
        return answer

    def remember(self, connection: Connection, answer: Identification) -> None:
        nameless = answer.model_copy(update={"faces": [face.nameless() for face in answer.faces]})
        body = nameless.model_dump(mode="json", exclude={"reference"})
        replies.insert(connection, self.id, self.fingerprint, body)
