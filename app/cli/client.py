"""The command line's way to the service."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import quote

import httpx

from app.errors import InvalidInput, LimenError, Unauthenticated, Unavailable
from app.settings import load_settings

DEFAULT_URL = "http://127.0.0.1:8000"
LOOPBACK = ("127.0.0.1", "localhost", "::1")
WORTH_A_RETRY = (
    *("busy", "rate_limited", "database_busy", "queue_unavailable"),
    *("gallery_rebuilt", "gallery_rebuilding"),
)
FAULTS_OF_THE_FILES = (400, 409, 413, 415, 422)
TRIES = 20


class Refused(LimenError):
    """The service answered with a problem document, which is in `extra`."""

    @property
    def is_about_the_files(self) -> bool:
        return self.extra.get("status") in FAULTS_OF_THE_FILES


def gallery_path(name: str) -> str:
    return f"/v1/galleries/{quote(name, safe='')}"


class Client:
    def __init__(self, url: str, key: str) -> None:
        self.url = url
        self.interrupted = threading.Event()
        """Passes Ctrl-C on to threads that follow jobs."""
        self._http = httpx.Client(
            base_url=url,
            headers={b"Authorization": f"Bearer {key.strip()}".encode()},
            timeout=httpx.Timeout(None, connect=5),
            # A proxy in the environment is not meant for this machine's own service.
            trust_env=httpx.URL(url).host not in LOOPBACK,
        )

    @classmethod
    def from_settings(cls) -> "Client":
        settings = load_settings()
        noted = settings.url_file.read_text() if settings.url_file.exists() else DEFAULT_URL
        url = settings.url or noted
        if not url.startswith(("http://", "https://")):
            raise InvalidInput("invalid_setting", "LIMEN_URL must start with http:// or https://")
        if settings.api_key:
            return cls(url, settings.api_key.get_secret_value())
        # The local admin key is never sent to another machine's service unasked.
        is_local = url == noted or httpx.URL(url).host in LOOPBACK
        if is_local and (key := settings.known_admin_key()):
            return cls(url, key)
        raise Unauthenticated(
            "missing_key", "No key: set LIMEN_API_KEY, or start a service here with `limen serve`."
        )

    def call(self, method: str, path: str, **request: Any) -> Any:
        """The reply's JSON. Waits and tries again while the service is busy."""
        for tries_left in reversed(range(TRIES)):
            try:
                reply = self._http.request(method, path, **request)
            except httpx.TransportError as error:
                raise Unavailable(
                    "no_service", f"No answer from {self.url} ({error}). Is `limen serve` running?"
                ) from None
            if reply.is_success and not reply.content:
                return None
            if "json" not in reply.headers.get("content-type", ""):
                raise Unavailable(
                    "no_service", f"{self.url} answered {reply.status_code}, not as Limen does."
                )
            document = reply.json()
            if reply.is_success:
                return document
            if document.get("code") not in WORTH_A_RETRY or not tries_left:
                break
            time.sleep(float(reply.headers.get("retry-after", 1)))
        raise Refused(**{"code": "refused", "detail": reply.reason_phrase} | document)

    def upload(
        self,
        path: str,
        files: Sequence[tuple[str, Path]],
        fields: Mapping[str, Any],
        headers: Mapping[str, str] | None = None,
    ) -> Any:
        with ExitStack() as opened:
            parts = [
                (
                    field,
                    (
                        file.name.encode(errors="replace").decode(),
                        opened.enter_context(file.open("rb")),
                    ),
                )
                for field, file in files
            ]
            given = {name: value for name, value in fields.items() if value is not None}
            # As parts, so that the body is multipart even when there is no file.
            texts = [
                (name, (None, str(one).encode(errors="surrogateescape")))
                for name, value in given.items()
                for one in (value if isinstance(value, list) else [value])
            ]
            return self.call("POST", path, files=[*texts, *parts], headers=headers)

    def items(self, path: str, **filters: str) -> Iterator[Any]:
        query = {"limit": "1000", **filters}
        while True:
            page = self.call("GET", path, params=query)
            yield from page["items"]
            if not page["next"]:
                return
            query["cursor"] = page["next"]
