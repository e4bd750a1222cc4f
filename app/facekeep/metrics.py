"""What Prometheus can read. No label holds a person's name."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

SECONDS = (0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 20)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.stages = Histogram(
            "facekeep_stage_seconds", "Time in each stage of the pipelines",
            ["stage"], buckets=SECONDS, registry=registry,
        )  # fmt: skip
        self.requests = Histogram(
            "facekeep_request_seconds", "Time to answer",
            ["route", "status"], buckets=SECONDS, registry=registry,
        )  # fmt: skip
        self.decisions = Counter(
            "facekeep_decisions", "Faces named, or left unknown and why",
            ["backend", "outcome"], registry=registry,
        )  # fmt: skip
        self.gallery_size = Gauge(
            "facekeep_gallery_size", "People and faces", ["gallery", "unit"], registry=registry
        )
        self.queue_depth = Gauge(
            "facekeep_queue_depth", "Requests that wait for inference or run it", registry=registry
        )
