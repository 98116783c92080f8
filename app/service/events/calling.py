"""One signed call to a webhook's receiver."""

import asyncio
import socket
import ssl
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import httpx
from standardwebhooks import Webhook as Signer

from app.addresses import is_forbidden_target
from app.store.schema import now

CONNECT_TIMEOUT_S = 5
DOWN_STATUSES = (429, 502, 503, 504)
MOST_REPLY_BYTES = 65_536


@dataclass(frozen=True)
class Outcome:
    status: int | None = None
    error: str | None = None
    receiver_down: bool = False
    """No other message would have fared better."""
    retry_after_s: int = 0

    @property
    def delivered(self) -> bool:
        return self.error is None


def refusal(addresses: Sequence[str]) -> Outcome | None:
    """For the addresses that a name stands for now, which may not be those of yesterday."""
    if any(map(is_forbidden_target, addresses)):
        error = "The host is a link-local, multicast or cloud metadata address."
        return Outcome(error=error, receiver_down=True)
    return None


@cache
def trusted_certificates() -> ssl.SSLContext:
    return ssl.create_default_context()


class Caller:
    """For one receiver, whose connection it keeps open."""

    def __init__(self, timeout_s: float) -> None:
        self._timeout_s = timeout_s
        self._client = httpx.AsyncClient(
            verify=trusted_certificates(),
            timeout=httpx.Timeout(None, connect=min(CONNECT_TIMEOUT_S, timeout_s / 2)),
            follow_redirects=False,
            trust_env=False,
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.aclose()

    async def post(self, url: str, secret: str, message_id: str, body: bytes) -> Outcome:
        moment = now()
        headers = {
            "content-type": "application/json",
            "user-agent": "Limen",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(moment.timestamp())),
            "webhook-signature": Signer(secret).sign(message_id, moment, body.decode()),
        }
        try:
            async with asyncio.timeout(self._timeout_s):
                return await self._send(httpx.URL(url), headers, body)
        except (socket.gaierror, httpx.InvalidURL):
            return Outcome(error="The host was not found.", receiver_down=True)
        except TimeoutError:
            return Outcome(error=f"There was no answer within {self._timeout_s:g} s.")
        except (httpx.HTTPError, OSError):
            return Outcome(error="The connection broke before there was an answer.")

    async def _send(self, url: httpx.URL, headers: dict[str, str], body: bytes) -> Outcome:
        host = url.raw_host.decode()
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        addresses = [str(entry[4][0]) for entry in found]
        if refused := refusal(addresses):
            return refused
        error = "No connection could be made."
        # The address that was checked is the one called, so a second look-up cannot differ.
        for address in addresses:
            try:
                async with self._client.stream(
                    "POST",
                    url.copy_with(host=address),
                    content=body,
                    headers=headers | {"host": url.netloc.decode()},
                    extensions={"sni_hostname": host},
                ) as reply:
                    async for _ in reply.aiter_raw():
                        if reply.num_bytes_downloaded > MOST_REPLY_BYTES:
                            break
                    return _outcome(reply)
            except (httpx.ConnectError, httpx.ConnectTimeout) as failure:
                if "CERTIFICATE_VERIFY_FAILED" in str(failure):
                    error = "The receiver's certificate is not trusted."
        return Outcome(error=error, receiver_down=True)


def _outcome(reply: httpx.Response) -> Outcome:
    status, wait = reply.status_code, reply.headers.get("retry-after", "")
    if reply.is_success:
        return Outcome(status)
    error = "Redirects are not followed." if reply.is_redirect else f"The answer was {status}."
    return Outcome(status, error, status in DOWN_STATUSES, int(wait[:9]) if wait.isdecimal() else 0)
