"""Bounds on how much work is let in. For the event loop's thread alone, so without locks."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from app.errors import TooManyRequests, Unavailable
from app.service.context import Limen


class Admission:
    def __init__(self, limen: Limen) -> None:
        self._per_minute = limen.settings.max_requests_per_minute
        self._buckets: dict[str, tuple[float, float]] = {}
        self.capacity = limen.settings.workers + limen.settings.queue_size
        self._uploads = 0
        limen.metrics.uploads.set_function(lambda: self._uploads)

    def count_request(self, key_id: str) -> None:
        """A token bucket for each key, which holds a minute's worth."""
        now, per_second = time.monotonic(), self._per_minute / 60
        tokens, then = self._buckets.get(key_id, (self._per_minute, now))
        tokens = min(tokens + (now - then) * per_second, self._per_minute)
        if tokens < 1:
            raise TooManyRequests(
                "rate_limited",
                f"A key may make {self._per_minute:,} requests a minute.",
                retry_after_s=math.ceil((1 - tokens) / per_second),
            )
        self._buckets[key_id] = (tokens - 1, now)

    @contextmanager
    def place_in_queue(self) -> Iterator[None]:
        if self._uploads >= self.capacity:
            raise Unavailable("busy", "The queue for workers is full. Try again shortly.")
        self._uploads += 1
        try:
            yield
        finally:
            self._uploads -= 1
