"""Runs the cameras whose leases this replica holds, and tells when one stops or returns."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from uuid import UUID

from facekeep.cameras import faults, leases
from facekeep.cameras.cameras import Camera
from facekeep.cameras.faults import Cause, Fault
from facekeep.cameras.health import Health
from facekeep.cameras.messages import LOGIN_RETRY_SECONDS
from facekeep.cameras.watcher import KEY, Watcher
from facekeep.errors import DatabaseUnavailableError
from facekeep.events import outbox
from facekeep.events.recorder import Recorder
from facekeep.events.visits import pin_gallery
from facekeep.gallery import locks
from facekeep.recognition.service import Service
from facekeep.recognition.workers import Workers
from facekeep.tasks.queue import LEASE, RENEWAL_SECONDS
from facekeep.tasks.scheduler import Task

OFFLINE_SECONDS = 30  # without a picture, after which that is told
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Running:
    camera: Camera
    watcher: Watcher


class Supervisor:
    def __init__(self, service: Service, recorder: Recorder) -> None:
        # Cameras share threads of their own, since a name must not wait as an import may.
        self._service = replace(service, workers=Workers(service.settings.threads))
        self._recorder, self._database = recorder, service.database
        self._running: dict[UUID, Running] = {}  # by lease
        self._renewing = Task(
            "renewing cameras", self._renew, watch=leases.HOLDERS, every=RENEWAL_SECONDS
        )

    @contextmanager
    def tasks(self) -> Iterator[list[Task]]:
        try:
            yield [Task("starting cameras", self._claim, due=leases.NEXT_FREE), self._renewing]
        finally:
            if own := list(self._running):
                for lease in own:
                    self._stop(lease)
                with suppress(DatabaseUnavailableError), self._database.connect() as connection:
                    leases.release(connection, own)

    def watcher_of(self, camera: Camera) -> Watcher | None:
        """If this replica runs the camera as it is now set up."""
        here = (one for one in list(self._running.values()) if one.camera.id == camera.id)
        return next((one.watcher for one in here if one.camera.setup == camera.setup), None)

    def _claim(self) -> bool:
        asked = time.monotonic()
        with self._database.transaction() as connection:
            claimed = leases.claim(connection, list(self._running))
        if claimed:
            lease, camera = claimed
            watcher = Watcher(
                self._service, self._recorder, camera.gallery, camera.setup, self._renewing.wake.set
            )
            watcher.records_until = asked + LEASE.total_seconds()
            self._running[lease] = Running(camera, watcher)
        return bool(claimed)

    def _renew(self) -> None:
        if not (running := dict(self._running)):
            return
        with self._database.connect() as connection:
            told_offline = leases.held(connection, list(running))
        for lease, one in running.items():
            if lease in told_offline:
                self._report(lease, one, told_offline[lease])
            else:
                self._stop(lease)

    def _report(self, lease: UUID, running: Running, told_offline: bool) -> None:
        """After a refused login the camera is left leased to nobody, so no restart tries sooner."""
        watcher, now = running.watcher, time.monotonic()
        health = watcher.health()
        refused = bool(health.last_error and health.last_error.cause is Cause.LOGIN)
        lost = refused or now - watcher.worked_at > OFFLINE_SECONDS
        if health.works if told_offline else lost:
            fault = None if told_offline else health.last_error or faults.UNREACHABLE
            if not self._tell(lease, running.camera, fault):
                refused = False  # until it has been told
        self._store(lease, watcher, health, resting=refused)

    def _store(self, lease: UUID, watcher: Watcher, health: Health, *, resting: bool) -> None:
        asked = time.monotonic()
        age = asked - watcher.picture_at
        last_frame_at = datetime.now(UTC) - timedelta(seconds=age) if age < math.inf else None
        length = timedelta(seconds=LOGIN_RETRY_SECONDS) if resting else LEASE
        with self._database.connect() as connection:
            renewed = leases.renew(connection, lease, health, last_frame_at, length)
        if renewed and resting:
            self._stop(lease)
        elif renewed:
            watcher.records_until = asked + LEASE.total_seconds()

    def _tell(self, lease: UUID, camera: Camera, fault: Fault | None) -> bool:
        """A gallery that is being erased or restored is passed over for now."""
        with suppress(DatabaseUnavailableError), self._database.transaction() as connection:
            locks.wait_briefly(connection)
            if not pin_gallery(connection, camera.gallery_id):
                return False
            if number := leases.note_event(connection, lease, offline=bool(fault)):
                why = (fault.cause, fault.message) if fault else None
                event = outbox.CameraEvent(camera.id, number, camera.setup.name, KEY, why)
                outbox.post_camera_event(connection, camera.gallery_id, event)
                fields = {"camera": str(camera.id), "cause": fault and fault.cause}
                level, news = (logging.WARNING, "offline") if fault else (logging.INFO, "online")
                log.log(level, "a camera is %s", news, extra={"fields": fields})
            return True
        return False

    def _stop(self, lease: UUID) -> None:
        if running := self._running.pop(lease, None):
            running.watcher.close()
