"""What the bot has done since it started, in Prometheus's format."""

from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest

BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.3, 1, 5, 30)


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        shared: dict[str, Any] = {"namespace": "foodhunter", "registry": self._registry}
        self._updates = Counter("updates", "Updates handled", ["outcome"], **shared)
        self._seconds = Histogram("update_seconds", "Arrival to reply", buckets=BUCKETS, **shared)
        self._waiting = Gauge("inbox_updates", "Updates not yet handled", **shared)
        self._indexes = Gauge("indexes_up", "Whether the indexes follow SQL", **shared)

    def handled(self, outcome: str, seconds: float) -> None:
        self._updates.labels(outcome).inc()
        self._seconds.observe(seconds)

    def report(self, waiting: int, indexes_up: bool) -> bytes:
        self._waiting.set(waiting)
        self._indexes.set(indexes_up)
        return generate_latest(self._registry)
