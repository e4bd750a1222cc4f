"""The cameras' health, for Prometheus. Every replica gives the same, from the database."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from facekeep.cameras.cameras import Camera
from facekeep.cameras.health import Status

LABELS = ["gallery", "camera"]


@dataclass
class CameraMetrics(Collector):
    cameras: Sequence[Camera]

    def collect(self) -> Iterator[GaugeMetricFamily]:
        def gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(f"facekeep_camera_{name}", meaning, labels=[*LABELS, *labels])

        status = gauge("status", "1 for the status that the camera has", "status")
        error = gauge("error", "1 while the camera is offline for this cause", "cause")
        rate = gauge("frame_rate", "Frames a second that arrive")
        last = gauge("last_frame_timestamp_seconds", "When the last frame arrived")
        for camera in self.cameras:
            own, health = [camera.gallery, camera.setup.name], camera.health
            for each in Status:
                status.add_metric([*own, each], each is health.status)
            rate.add_metric(own, health.frame_rate or 0)
            if health.last_error:
                error.add_metric([*own, health.last_error.cause], 1)
            if camera.last_frame_at:
                last.add_metric(own, camera.last_frame_at.timestamp())
        yield from (status, error, rate, last)
