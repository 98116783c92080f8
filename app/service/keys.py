"""Making, checking and revoking API keys."""

import hashlib
import hmac

from app.errors import Unauthenticated
from app.service.actor import Actor
from app.service.context import Limen, new_secret
from app.service.schemas.access import IssuedKey, Key, NewKey
from app.service.schemas.common import Page
from app.store import keys
from app.store.paging import Slice


def _hash(secret: str) -> str:
    # A key is 256 random bits, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def as_admin(limen: Limen, secret: str, request_id: str | None) -> Actor | None:
    """Checks for the admin key alone, which needs no database."""
    if hmac.compare_digest(secret.encode(), limen.admin_key.encode()):
        return Actor("admin", "admin", "admin", request_id=request_id)
    return None


def authenticate(limen: Limen, secret: str, request_id: str | None) -> Actor:
    """Asks SQL each time, so that a revocation holds at once on every replica."""
    if admin := as_admin(limen, secret, request_id):
        return admin
    with limen.database.read() as connection:
        row = keys.with_hash(connection, _hash(secret))
    if row is None:
        raise Unauthenticated("invalid_key", "The key is not known, or has been revoked.")
    return Actor(**row, request_id=request_id)


def create(limen: Limen, actor: Actor, new: NewKey) -> IssuedKey:
    secret = new_secret()
    with limen.database.write() as connection:
        row = keys.insert(connection, sha256=_hash(secret), **new.model_dump())
        actor.log(connection, "key.create", key=row["id"], role=new.role, galleries=new.galleries)
    return IssuedKey(**row, key=secret)


def page(limen: Limen, wanted: Slice) -> Page[Key]:
    with limen.database.read() as connection:
        rows, cursor = keys.page(connection, wanted)
    return Page[Key](items=[Key(**row) for row in rows], next=cursor)


def revoke(limen: Limen, actor: Actor, key_id: str) -> None:
    with limen.database.write() as connection:
        keys.revoke(connection, key_id)
        actor.log(connection, "key.revoke", key=key_id)
