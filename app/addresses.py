"""URLs that an operator gives. They may hold passwords, so no message here quotes one."""

import re
import socket
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import IPv6Address, ip_address
from urllib.parse import urlsplit

MASK = "***"
_SECRET_IN_PATH = re.compile(r"((?:pass|pwd|secret|token|key|auth)\w*=).*", re.IGNORECASE)
_METADATA_BEYOND_LINK_LOCAL = {ip_address("fd00:ec2::254"), ip_address("100.100.100.200")}
_ENCODING = "in a password, write @ / ? # and a space as %40 %2F %3F %23 and %20"


def check_url(text: str, schemes: Sequence[str]) -> str:
    """The URL with its scheme in lower case. Raises ValueError."""
    scheme, _, rest = text.strip().partition("://")
    if scheme.lower() not in schemes:
        raise ValueError(f"must start with {' or '.join(f'{name}://' for name in schemes)}")
    url = f"{scheme.lower()}://{rest}"
    try:
        parts = urlsplit(url)
        sound = bool((parts.hostname or "").encode("idna")) and parts.port != 0
    except ValueError:
        sound = False
    # After a bare / or ? in a password, its rest would pass for the path, and be shown.
    if not sound or "@" in parts.path + parts.query or "#" in url:
        raise ValueError(f"must have a valid host and port; {_ENCODING}")
    if " " in url or not url.isprintable():
        raise ValueError(f"must not hold spaces or control characters; {_ENCODING}")
    return url


def masked(url: str) -> str:
    """Cameras take passwords before the host, in the query, and even in the path."""
    parts = urlsplit(url)
    login, _, host = parts.netloc.rpartition("@")
    user = f"{parts.username}:" if parts.password is not None else ""
    path = _SECRET_IN_PATH.sub(rf"\1{MASK}", parts.path)
    query = f"?{MASK}" if parts.query else ""
    return f"{parts.scheme}://{f'{user}{MASK}@' if login else ''}{host}{path}{query}"


def is_forbidden_target(host: str) -> bool:
    """Whether a host is a numeric address, in any spelling, that a webhook may not call.

    Clouds serve their credentials at link-local addresses. No name is looked up.
    """
    with suppress(socket.gaierror, UnicodeError):
        found = socket.getaddrinfo(host.partition("%")[0], None, flags=socket.AI_NUMERICHOST)
        address = ip_address(found[0][4][0])
        if isinstance(address, IPv6Address):
            address = address.ipv4_mapped or address
        unusable = address.is_multicast or address.is_unspecified
        return address.is_link_local or unusable or address in _METADATA_BEYOND_LINK_LOCAL
    return False
