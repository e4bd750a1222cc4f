"""Keeps a backend's calibration in step with each gallery."""

import hashlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from uuid import UUID

from facekeep.database.engine import Database
from facekeep.gallery import calibrations
from facekeep.gallery.calibrations import Stored
from facekeep.gallery.galleries import Gallery, Space
from facekeep.matching.calibration import Curve, Prior, wary

SCORING = 2  # raise when scores change their meaning, so that stored curves are made again
QUIET_SECONDS = 1
REST_FACTOR = 10  # in the background, rest this many times as long as the last run took
MAX_REST_SECONDS = 60  # a run that spans a suspended machine seems to take hours


@dataclass(frozen=True)
class Calibration:
    curves: dict[str, Curve]
    stale: bool


@dataclass(frozen=True)
class RenewalPolicy:
    """When a request waits for a new calibration, instead of using a stale one with a margin."""

    always_up_to: int  # faces
    after_much_change_up_to: int  # faces
    much_change: float  # a share of the faces

    def waits(self, faces: int, change: float) -> bool:
        much = change > self.much_change and faces <= self.after_much_change_up_to
        return much or (change > 0 and faces <= self.always_up_to)


@dataclass
class _State:
    space: Space
    stored: Stored | None = None
    seen_revision: int = -1
    not_before: float = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class Calibrator:
    def __init__(
        self,
        database: Database,
        model: str,
        prior: Prior,
        measure: Callable[[Gallery, bool], dict[str, Curve]],
        renewal: RenewalPolicy,
    ) -> None:
        """`measure(gallery, False)` must be quick, and rest on the prior alone."""
        self._database, self._model, self._measure, self._renewal = (
            database,
            model,
            measure,
            renewal,
        )
        self._method = hashlib.sha256(repr((SCORING, prior)).encode()).hexdigest()[:16]
        self._states: dict[tuple[UUID, int], _State] = {}

    def current(self, gallery: Gallery) -> Calibration:
        """The gallery must be ready for the model."""
        if not (gallery.faces and (space := gallery.space(self._model))):
            return Calibration(self._measure(gallery, False), stale=False)
        state = self._state(gallery, space)
        if self._renewal.waits(gallery.faces, _change(state.stored, gallery)):
            self._renew(state, gallery)
        stored = state.stored
        curves = stored.curves if stored else self._measure(gallery, False)
        if change := _change(stored, gallery):
            curves = {use: wary(curve, change) for use, curve in curves.items()}
        return Calibration(curves, stale=bool(change))

    def renew_if_due(self, gallery: Gallery) -> bool:
        """For the background. True while it waits for a pause in the changes, if they were few."""
        if not ((space := gallery.space(self._model)) and space.complete):
            return False
        state, now = self._state(gallery, space), time.monotonic()
        change = _change(state.stored, gallery)
        moving, state.seen_revision = state.seen_revision != gallery.revision, gallery.revision
        if not change or not gallery.faces:
            return False
        much = change > self._renewal.much_change and gallery.faces > self._renewal.always_up_to
        if now < state.not_before and (moving or not much):  # the end of an import ends a rest
            return True
        if moving and not much:
            state.not_before = now + QUIET_SECONDS
            return True
        self._renew(state, gallery)
        state.not_before = time.monotonic() + min(
            MAX_REST_SECONDS, REST_FACTOR * (time.monotonic() - now)
        )
        return False

    def _state(self, gallery: Gallery, space: Space) -> _State:
        state = self._states.setdefault((gallery.id, space.id), _State(space))
        if state.stored is None or state.stored.revision != gallery.revision:
            with self._database.connect() as connection:
                stored = calibrations.load(connection, state.space)
            state.stored = stored if stored and stored.method == self._method else None
        return state

    def _renew(self, state: _State, gallery: Gallery) -> None:
        with state.lock:
            if _change(state.stored, gallery):
                stored = Stored(gallery.revision, self._method, self._measure(gallery, True))
                with self._database.connect() as connection:
                    calibrations.save(connection, state.space, stored)
                state.stored = stored


def _change(stored: Stored | None, gallery: Gallery) -> float:
    """The share of the gallery that the calibration has not seen, from 0 to 1."""
    if stored is None:
        return 1
    return min(1, max(0, gallery.revision - stored.revision) / max(gallery.faces, 1))
