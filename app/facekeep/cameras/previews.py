"""A camera's live picture, for someone to look at. Nothing of it is stored."""

import threading
import time
from contextlib import closing
from uuid import UUID

from facekeep.cameras import faults
from facekeep.cameras.cameras import Camera, Setup
from facekeep.cameras.faults import Cause, Fault
from facekeep.cameras.supervisor import Supervisor
from facekeep.cameras.watcher import Snapshot, Watcher
from facekeep.errors import ConflictError, NoPictureError
from facekeep.recognition.service import Service

WAIT_SECONDS, FRESH_SECONDS = 20, 2


class Previews:
    def __init__(self, service: Service, supervisor: Supervisor) -> None:
        self._service, self._supervisor, self._lock = service, supervisor, threading.Lock()
        self._own: dict[UUID, Watcher] = {}  # by camera

    def of_camera(self, camera: Camera) -> Snapshot:
        """If another replica runs the camera, this one connects too, while someone looks."""
        if not camera.setup.enabled:
            raise ConflictError("The camera is switched off.")
        if (fault := camera.health.last_error) and fault.cause is Cause.LOGIN:
            raise _no_picture(fault)
        return _snapshot(self._supervisor.watcher_of(camera) or self._own_watcher(camera))

    def of_setup(self, gallery: str, setup: Setup) -> Snapshot:
        """Of a camera that has not been saved. It tries only once."""
        with closing(Watcher(self._service, None, gallery, setup)) as watcher:
            return _snapshot(watcher)

    def _own_watcher(self, camera: Camera) -> Watcher:
        with self._lock:
            self._own = {id: one for id, one in self._own.items() if not one.closed.is_set()}
            if (watcher := self._own.get(camera.id)) and watcher.setup == camera.setup:
                return watcher
            self._own[camera.id] = Watcher(self._service, None, camera.gallery, camera.setup)
            return self._own[camera.id]


def _snapshot(watcher: Watcher) -> Snapshot:
    deadline = time.monotonic() + WAIT_SECONDS
    while (now := time.monotonic()) < deadline:
        watcher.view()
        if (snapshot := watcher.snapshot) and now - snapshot.taken < FRESH_SECONDS:
            return snapshot
        if fault := watcher.health().last_error:
            raise _no_picture(fault)
        if watcher.closed.wait(0.05):
            raise ConflictError("The camera has just been changed. Try again.")
    raise _no_picture(faults.UNREACHABLE)


def _no_picture(fault: Fault) -> NoPictureError:
    return NoPictureError(
        f"No picture from the camera. {fault.message}",
        cause=fault.cause,
        fingerprint=fault.fingerprint,
    )
