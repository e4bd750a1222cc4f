"""Takes one camera's frames along the path of tracks and visits, and knows how that is going."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from facekeep.access.callers import Caller, Role
from facekeep.cameras import faults
from facekeep.cameras.cameras import Setup
from facekeep.cameras.faults import Cause, Fault
from facekeep.cameras.feed import Feed
from facekeep.cameras.health import Health, Status
from facekeep.cameras.observer import Observed, Observer
from facekeep.errors import DatabaseUnavailableError, FacekeepError, TooManyFacesError
from facekeep.events.recorder import Recorder
from facekeep.events.visit_reporter import VisitReporter
from facekeep.gallery.scope import Scope
from facekeep.recognition.backends.interface import Match, MatchOptions
from facekeep.recognition.batches import Batch
from facekeep.recognition.identify import Identifier
from facekeep.recognition.service import Service
from facekeep.video import track
from facekeep.video.stream import Stream
from facekeep.video.track import Decided
from facekeep.vision.observations import Observation
from facekeep.vision.quality import Flaw

KEY = "camera"  # stands in the log where a request's key would
RECONNECTING_SECONDS, SILENT_SECONDS = 3, 15  # without a picture: with a fault, and without
OVERLOADED_SECONDS = 10  # after a frame was dropped
VIEWED_SECONDS = 5  # after the last look at the picture
RECENT_FACES, RETRY_SECONDS = 10, 0.5
NICENESS = 5  # of decoders: behind recognition, which they would starve, and ahead of bulk work
FAILED = Fault(Cause.SERVICE, "Recognition has failed. The service's log says where.")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Snapshot:
    taken: float  # monotonic
    pixels: np.ndarray
    faces: list[tuple[Observation, Match]]


class Watcher:
    """Without a recorder it only shows the picture, and stops when nobody looks any more."""

    def __init__(
        self,
        service: Service,
        recorder: Recorder | None,
        gallery: str,
        setup: Setup,
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self.setup, self.started = setup, time.monotonic()
        self.records_until = 0.0  # monotonic: the end of the lease
        self.snapshot: Snapshot | None = None  # the latest frame, only while someone looks
        self.closed = threading.Event()
        scope = Scope(service.database, Caller(KEY, Role.MANAGE, (gallery,)), gallery)
        self._identifier = Identifier(
            service, scope, MatchOptions(candidates=1), liveness=setup.options.require_liveness
        )
        self._recorder, self._viewed = recorder, -math.inf if recorder else self.started
        self._stream = Stream.begin(endless=True)
        self._batch: Batch | None = None
        self._undecided: float | None = None  # the time of the first such frame
        self._fault: Fault | None = None  # of recognition
        self._failing_since = math.inf
        self._too_small: dict[int, bool] = {}  # by track
        self._in_view = False
        self._feed = Feed(setup.options.orders(setup.source), lambda _: on_change(), NICENESS)
        self._observer = Observer(self._feed, setup.options, self.closed)
        threading.Thread(target=self._run, daemon=True).start()

    def close(self) -> None:
        self.closed.set()
        self._feed.close()

    def view(self) -> None:
        """Someone looks at the picture, so keep it fresh."""
        self._viewed = time.monotonic()
        self._feed.attend(True)

    @property
    def picture_at(self) -> float:
        return self._feed.state.picture_at

    @property
    def worked_at(self) -> float:
        """When frames last came and were recognised, or else when it started."""
        return max(self.started, min(self.picture_at, self._failing_since))

    def health(self) -> Health:
        state, now = self._feed.state, time.monotonic()
        patience = RECONNECTING_SECONDS if state.fault else SILENT_SECONDS
        if now - state.picture_at > patience:
            fault = state.fault or (faults.SILENT if state.size else None)
            return Health(Status.OFFLINE if fault else Status.CONNECTING, fault)
        if self._fault:
            return Health(Status.OFFLINE, self._fault)
        behind = now - state.dropped_at < OVERLOADED_SECONDS
        width, height = state.size or (None, None)
        small = list(self._too_small.values())
        return Health(
            Status.OVERLOADED if behind else Status.ONLINE,
            None,
            state.frame_rate and round(state.frame_rate, 1),
            width,
            height,
            faces_too_small=2 * sum(small) > len(small),
        )

    @property
    def _is_viewed(self) -> bool:
        return time.monotonic() - self._viewed < VIEWED_SECONDS

    def _run(self) -> None:
        while not self.closed.is_set():
            observed = self._observer.take(1 if self._batch or self._fault else 0)
            if observed or self._undecided is not None or not self._batch:
                self._try_step(observed)
            self._feed.attend(self._in_view or self._is_viewed)
            if not self._is_viewed:
                self.snapshot = None
                if not self._recorder:
                    self.close()

    def _try_step(self, observed: Sequence[Observed]) -> None:
        try:
            self._see(observed)
            self._decide()
            self._fault, self._failing_since = None, math.inf
            return
        except DatabaseUnavailableError:
            self.closed.wait(RETRY_SECONDS)  # the tracks wait, and are decided when it is back
            return
        except TooManyFacesError as error:
            self._begin_again()
            self._fault = Fault(Cause.SERVICE, str(error))
        except FacekeepError as error:
            self._fault = Fault(Cause.SERVICE, str(error))
        except Exception:
            if self._fault != FAILED:
                log.exception("a camera's frames could not be recognised")
            self._begin_again()
            self._fault = FAILED
        self._failing_since = min(self._failing_since, time.monotonic())

    def _see(self, observed: Sequence[Observed]) -> None:
        for one in observed:
            if isinstance(one.faces, Exception):
                raise one.faces
            if self._batch and one.makers == self._batch.makers:
                self._stream.see(one.at, one.faces, self._batch.limits)
                self._undecided = one.at if self._undecided is None else self._undecided

    def _decide(self) -> None:
        batch = Batch.of(self._identifier)
        if self._batch and self._batch.makers != batch.makers:
            self._begin_again()
        self._batch = batch
        self._observer.use(batch)
        if self._undecided is None or (self._recorder and time.monotonic() > self.records_until):
            return
        # On a copy, since a transaction that fails must leave no trace in the stream.
        decided = track.decide(batch, deepcopy(self._stream), self._undecided)
        if self.closed.is_set():
            return
        self._place(decided)
        self._note(decided)
        decided.stream.forget(decided.gap)
        self._stream, self._undecided = decided.stream, None

    def _place(self, decided: Decided) -> None:
        recording = None
        if self._recorder:
            reporter = VisitReporter(self._recorder, decided.batch.identifier, self.setup.name)
            age = timedelta(seconds=max(0, time.monotonic() - decided.stream.now))
            recording = reporter.of_frames(decided, datetime.now(UTC) - age)
        (recording or decided.place)()

    def _begin_again(self) -> None:
        self._stream, self._undecided = Stream.begin(endless=True), None

    def _note(self, decided: Decided) -> None:
        stream, latest = decided.stream, self._observer.latest
        shown = [answer for answer in decided.answers if stream.is_shown(answer)]
        small = {
            one.track.id: not one.verdict.named and Flaw.TOO_SMALL in one.track.best[0].flaws
            for one in shown
        }
        self._too_small = dict(list((self._too_small | small).items())[-RECENT_FACES:])
        self._in_view = bool(shown) or stream.pending
        if latest is not None and self._is_viewed:
            present = (answer.track for answer in shown if answer.track.last.at == stream.now)
            faces = [(one.last, decided.matches[one.id]) for one in present]
            self.snapshot = Snapshot(time.monotonic(), latest, faces)
