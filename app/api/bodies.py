"""Reads a request's body within the limits, before FastAPI sees it."""

import asyncio
import codecs
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from typing import Any

from fastapi import Request
from pydantic_core import from_json
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.datastructures import FormData, MutableHeaders
from starlette.requests import ClientDisconnect

from app.api.multipart import FormReader
from app.errors import InvalidInput, Malformed, TooLarge, UnsupportedMedia
from app.service.context import Limen
from app.service.uploads import full_disk_named
from app.settings import Settings


class ReadRequest(Request):
    """A request whose body has been read and parsed."""

    def __init__(self, request: Request, raw: bytes, parsed: Any) -> None:
        super().__init__(request.scope, request.receive)
        self._raw, self._parsed = raw, parsed

    async def body(self) -> bytes:
        return self._raw

    async def json(self) -> Any:
        return self._parsed

    async def form(self, **_limits: Any) -> FormData:  # type: ignore[override]
        assert isinstance(self._parsed, FormData)
        return self._parsed


def check_declared_size(request: Request, max_bytes: int) -> None:
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > max_bytes:
        raise _too_large(max_bytes)


async def with_json(request: Request, settings: Settings) -> Request:
    check_declared_size(request, settings.max_json_bytes)
    chunks = [chunk async for chunk in chunks_of(request, settings, settings.max_json_bytes)]
    raw = b"".join(chunks).removeprefix(codecs.BOM_UTF8)
    too_deep = InvalidInput(
        "json_too_deep", f"The JSON is nested deeper than {settings.max_json_depth} levels."
    )
    try:
        parsed = from_json(raw, allow_inf_nan=False)
    except ValueError as error:
        if "recursion" in str(error):
            raise too_deep from None
        raise Malformed("malformed_json", f"The body is not JSON: {error}.") from None
    if _depth(parsed) > settings.max_json_depth:
        raise too_deep
    # `curl -d` says it sends a form. With no cookies in use, there is no reason to insist.
    MutableHeaders(scope=request.scope)["content-type"] = "application/json"
    return ReadRequest(request, raw, parsed)


@asynccontextmanager
async def with_form(
    request: Request, limen: Limen, file_fields: Collection[str], max_bytes: int
) -> AsyncIterator[Request]:
    """The uploaded files last until the block ends."""
    kind, options = parse_options_header(request.headers.get("content-type"))
    boundary = options.get(b"boundary", b"")
    if kind.lower() != b"multipart/form-data" or not 0 < len(boundary) <= 200:
        raise UnsupportedMedia(
            "not_multipart",
            "Send the request as multipart/form-data, as in: curl -F files=@photo.jpg",
        )
    reader = FormReader(boundary, file_fields, limen.spool.folder, limen.settings.max_files)
    try:
        with limen.metrics.stage("upload"):
            form = await _read_form(reader, chunks_of(request, limen.settings, max_bytes))
        yield ReadRequest(request, b"", form)
    finally:
        # On a full disk, closing fails just as writing did.
        with suppress(OSError):
            reader.discard()


async def _read_form(reader: FormReader, chunks: AsyncIterator[bytes]) -> FormData:
    try:
        with full_disk_named():
            async for chunk in chunks:
                reader.feed(chunk)
    except FormParserError:
        raise Malformed("malformed_form", "The body is not valid multipart/form-data.") from None
    return reader.finish()


async def chunks_of(request: Request, settings: Settings, max_bytes: int) -> AsyncIterator[bytes]:
    stream, size = request.stream(), 0
    while True:
        try:
            async with asyncio.timeout(settings.stall_timeout_s):
                chunk = await anext(stream, None)
        except (TimeoutError, ClientDisconnect):
            raise Malformed("upload_stalled", "The body stopped coming before its end.") from None
        if chunk is None:
            return
        size += len(chunk)
        if size > max_bytes:
            raise _too_large(max_bytes)
        yield chunk


def _too_large(max_bytes: int) -> TooLarge:
    return TooLarge("body_too_large", f"The body is larger than the limit of {max_bytes:,} bytes.")


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [item for item in level if isinstance(item, dict | list)]:
        depth += 1
        level = [v for item in level for v in (item.values() if isinstance(item, dict) else item)]
    return depth
