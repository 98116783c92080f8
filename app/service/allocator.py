"""How worker processes keep and give back freed memory. Only glibc listens to this."""

import ctypes
import platform

ENVIRONMENT = {
    "MALLOC_MMAP_THRESHOLD_": str(32 * 1024**2),
    "MALLOC_TRIM_THRESHOLD_": str(64 * 1024**2),
    "MALLOC_ARENA_MAX": "1",
}
"""A freed picture's memory serves the next. Mapping it afresh takes longer than decoding."""


def give_back() -> None:
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
