"""Reads and admits a DeepStack client's request. Its key is in the body, so that comes first."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from ipaddress import IPv6Address, ip_address
from urllib.parse import parse_qsl

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from pydantic import TypeAdapter, ValidationError

from app.api import bodies
from app.api.admission import Admission
from app.api.guard import allow, authorise, bearer_secret
from app.api.multipart import MAX_FIELD_BYTES, ReceivedFile
from app.errors import InvalidInput, Unauthenticated
from app.service import keys, logs
from app.service.actor import Actor
from app.service.context import Limen
from app.service.schemas.access import Role
from app.service.schemas.common import Text
from app.service.uploads import Upload

MAX_BODY_BYTES = 64 * 1024**2
TEXT_FIELDS = ("api_key", "userid", "min_confidence")
_userid: TypeAdapter[str] = TypeAdapter(Text)


@dataclass(frozen=True)
class Call:
    fields: Mapping[str, str]
    images: list[Upload]

    @property
    def image(self) -> Upload:
        if not self.images:
            raise InvalidInput("invalid_request", "No valid image file found")
        return self.images[0]

    @property
    def userid(self) -> str:
        if not self.fields.get("userid", "").strip():
            raise InvalidInput("invalid_request", "userid not specified")
        try:
            return _userid.validate_python(self.fields["userid"])
        except ValidationError:
            raise InvalidInput(
                "invalid_request", "userid is too long, or holds control characters"
            ) from None


class _AnyOtherField:
    """A file's part may have any name."""

    def __contains__(self, name: object) -> bool:
        return name not in TEXT_FIELDS

    def __iter__(self) -> Iterator[str]:
        return iter(["image"])

    def __len__(self) -> int:
        return 1


@asynccontextmanager
async def admitted(request: Request, role: Role) -> AsyncIterator[Call]:
    """Sets `request.state.actor`. The images last until the block ends."""
    limen: Limen = request.app.state.limen
    admission: Admission = request.app.state.admission
    with admission.place_in_queue():
        async with _read(request, limen) as call:
            request.state.actor = actor = await _caller(request, limen, call)
            admission.count_request(actor.id)
            authorise(actor, allow(role), limen.settings.deepstack_gallery)
            yield call


@asynccontextmanager
async def _read(request: Request, limen: Limen) -> AsyncIterator[Call]:
    fields = dict(request.query_params)
    if not request.headers.get("content-type", "").lower().startswith("multipart/"):
        chunks = [c async for c in bodies.chunks_of(request, limen.settings, MAX_FIELD_BYTES)]
        yield Call(fields | dict(parse_qsl(b"".join(chunks).decode(errors="replace"))), [])
        return
    max_bytes = min(MAX_BODY_BYTES, limen.settings.max_upload_bytes)
    bodies.check_declared_size(request, max_bytes)
    async with bodies.with_form(request, limen, _AnyOtherField(), max_bytes) as read:
        parts = (await read.form()).multi_items()
        fields |= {name: value for name, value in parts if isinstance(value, str)}
        files = [(name, value.upload) for name, value in parts if isinstance(value, ReceivedFile)]
        # The reader numbers parts that came without a file name; most of those are surplus text.
        images = [
            upload
            for number, (name, upload) in enumerate(files, 1)
            if name.startswith("image") or upload.filename != f"file {number}"
        ]
        yield Call(fields, images)


async def _caller(request: Request, limen: Limen, call: Call) -> Actor:
    request_id = logs.request_id.get()
    if secret := call.fields.get("api_key", "").strip() or bearer_secret(request):
        return await run_in_threadpool(keys.authenticate, limen, secret, request_id)
    # A browser names an origin, and any web page can make one post a form from a listed address.
    if "origin" not in request.headers and _is_listed(request, limen):
        return Actor("deepstack", "DeepStack client", "admin", request_id=request_id)
    raise Unauthenticated(
        "missing_key", "Send a key as `api_key`, or list this address in LIMEN_DEEPSTACK_ALLOW."
    )


def _is_listed(request: Request, limen: Limen) -> bool:
    try:
        address = ip_address(request.client.host if request.client else "")
    except ValueError:
        return False
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    return any(address in network for network in limen.settings.deepstack_allow)
