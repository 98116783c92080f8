"""Prometheus metrics. No label holds a gallery's or a person's name."""

from contextlib import AbstractContextManager

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "limen_requests", "Requests answered.", ["operation", "status"], registry=registry
        )
        self.request_seconds = Histogram(
            "limen_request_seconds",
            "Time to answer a request.",
            ["operation"],
            buckets=SECONDS,
            registry=registry,
        )
        self._stage_seconds = Histogram(
            "limen_stage_seconds",
            "Time in each stage: upload, queue, observe, match and record.",
            ["stage"],
            buckets=SECONDS,
            registry=registry,
        )
        self.faces = Counter("limen_faces", "Faces judged.", ["decision"], registry=registry)
        self.uploads = Gauge(
            "limen_uploads_in_progress", "Requests with media, waiting or not.", registry=registry
        )
        self.workers_lost = Counter(
            "limen_workers_lost", "Workers that crashed or stalled.", ["cause"], registry=registry
        )

    def stage(self, name: str) -> AbstractContextManager[object]:
        """Times the block."""
        return self._stage_seconds.labels(name).time()
