"""Finds the faces in a camera's frames. It never waits for the database, so no visit is lost."""

import threading
from collections import deque
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from facekeep.cameras.feed import Feed
from facekeep.cameras.messages import Frame
from facekeep.cameras.options import Options
from facekeep.recognition.batches import Batch
from facekeep.recognition.workers import Workload
from facekeep.video.frames import photo_of
from facekeep.vision.decoding import Photo
from facekeep.vision.faces import Detection
from facekeep.vision.observations import Observation

BACKLOG = 2400  # frames: ten minutes of constant motion


@dataclass(frozen=True)
class Observed:
    at: float
    makers: str  # see `Batch`
    faces: list[Observation] | Exception


class Observer:
    def __init__(self, feed: Feed, options: Options, closed: threading.Event) -> None:
        self.latest: np.ndarray | None = None  # the pixels of the last frame
        self._feed, self._options, self._closed = feed, options, closed
        self._batch: Batch | None = None
        self._observed: deque[Observed] = deque(maxlen=BACKLOG)
        self._changed, self._count = threading.Condition(), 0

    def use(self, batch: Batch) -> None:
        """The first call starts it. It cuts out every face, in case the gallery now wants that."""
        first = self._batch is None
        analyser = replace(batch.analyser, crops=True, pictures=True, wanted=self._counts)
        self._batch = replace(batch, analyser=analyser)
        if first:
            threading.Thread(target=self._run, daemon=True).start()

    def take(self, seconds: float) -> list[Observed]:
        with self._changed:
            self._changed.wait_for(lambda: self._observed, seconds)
            observed = list(self._observed)
            self._observed.clear()
            return observed

    def _run(self) -> None:
        while self._batch and not self._closed.is_set():
            frames, batch = self._feed.take(1), replace(self._batch, workload=Workload())
            results = batch.each(partial(_observe, batch), [(self._photo(f), f.at) for f in frames])
            for frame, faces in zip(frames, results, strict=True):
                with self._changed:
                    self.latest = frame.pixels
                    self._observed.append(Observed(frame.at, batch.makers, faces))
                    self._changed.notify()

    def _photo(self, frame: Frame) -> Photo:
        """Only a frame in which something has moved is ever searched sideways."""
        self._count += frame.moved
        photo = photo_of(frame.pixels, self._count)
        return photo if frame.moved else replace(photo, level=True)

    def _counts(self, photo: Photo, face: Detection) -> bool:
        inside = self._options.areas.holds(face.x / photo.width, face.y / photo.height)
        return inside and face.size >= self._options.min_face


def _observe(batch: Batch, timed: tuple[Photo, float]) -> list[Observation] | Exception:
    try:
        return batch.analyser.observe(timed[0], 0, timed[1])
    except Exception as error:
        return error
