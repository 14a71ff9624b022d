"""Counts and times requests, for Prometheus."""

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector


class Traffic:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.seconds = Histogram(
            "passerby_request_seconds",
            "Time taken to answer requests.",
            ["method", "route", "status"],
            buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10),
            registry=self.registry,
        )
