"""Holds reports in memory for a moment, so that no request waits for them to be recorded."""

import threading
from collections import defaultdict, deque
from datetime import timedelta

from facekeep.database.engine import Database
from facekeep.errors import DatabaseUnavailableError
from facekeep.gallery.galleries import Gallery
from facekeep.lookout.recorder import Recorder
from facekeep.lookout.reports import Report
from facekeep.metrics import Metrics
from facekeep.notifications.mqtt import Broker
from facekeep.settings import Settings

MOST_WAITING, MOST_WAITING_BYTES = 5000, 128 * 2**20  # while the database is slow or away


class Lookout:
    def __init__(self, settings: Settings, database: Database, metrics: Metrics) -> None:
        url = settings.mqtt_url
        self.broker = Broker(url.get_secret_value(), settings) if url else None
        self.gap = timedelta(seconds=settings.visit_gap_seconds)
        self._recorder = Recorder(database, self.gap, mqtt=self.broker is not None)
        self._dropped = metrics.dropped_sightings
        self._waiting: deque[Report] = deque()
        self._waiting_bytes = 0
        self._counting, self._recording = threading.Lock(), threading.Lock()

    def watches(self, gallery: Gallery) -> bool:
        return self._recorder.watches(gallery)

    def note(self, report: Report) -> None:
        """Never waits."""
        if self.broker and report.camera:
            self.broker.announce(report.gallery.name, report.camera)
        if not report.seen:
            return
        with self._counting:
            if len(self._waiting) >= MOST_WAITING or self._waiting_bytes > MOST_WAITING_BYTES:
                self._dropped.inc()
                return
            self._waiting.append(report)
            self._waiting_bytes += report.held_bytes

    def record(self) -> None:
        """All that has been noted so far. If the database is away, it stays for the next time."""
        with self._recording:
            batches = defaultdict(list)
            with self._counting:
                for report in self._waiting:
                    batches[report.gallery.id, report.source].append(report)
            for reports in batches.values():
                try:
                    self._recorder.record(reports)
                except DatabaseUnavailableError:
                    raise
                except Exception:
                    self._done(reports)
                    raise
                self._done(reports)

    def forget(self) -> None:
        with self._recording:
            self._recorder.forget()

    def _done(self, reports: list[Report]) -> None:
        done = set(reports)
        with self._counting:
            self._waiting = deque(report for report in self._waiting if report not in done)
            self._waiting_bytes -= sum(report.held_bytes for report in reports)
