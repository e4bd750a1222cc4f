"""Reads a camera in the background, and keeps its latest frames that are worth a look."""

import threading
from collections import deque
from collections.abc import Callable

import av

from facekeep.cameras.capture import Camera, CameraLostError
from facekeep.cameras.motion import Motion
from facekeep.video.clips import INTERVAL
from facekeep.vision import crops

KEPT = 3  # frames; an older one is dropped while the service is busy
# Seconds between frames in which nothing moves: while someone is in view, and while nobody is.
STILL_WITH_FACES, STILL = 1, 10
LONGEST_SIDE, QUALITY = 1920, 90
RETRY_SECONDS, LONGEST_RETRY_SECONDS = 0.5, 4


class Feed:
    def __init__(self, camera: Camera, tell: Callable[[str], None]) -> None:
        self.faces_in_view = False
        self._camera, self._tell = camera, tell
        self._frames: deque[tuple[float, bytes]] = deque(maxlen=KEPT)
        self._changed, self._stop = threading.Condition(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def take(self, seconds: float) -> list[tuple[float, bytes]]:
        """Times and JPEGs; none if none came within so long."""
        with self._changed:
            if (
                not self._changed.wait_for(lambda: self._frames, seconds)
                and not self._thread.is_alive()
            ):
                raise RuntimeError("the camera's thread has died")
            frames = list(self._frames)
            self._frames.clear()
            return frames

    def close(self) -> None:
        self._stop.set()
        self._thread.join(1)

    def _run(self) -> None:
        state, pause, motion, last = "", RETRY_SECONDS, Motion(), 0.0
        while not self._stop.is_set():
            try:
                for at, frame in self._camera.frames(INTERVAL, self._stop):
                    if state != "watching":
                        self._tell(
                            f"Watching {self._camera.name}, at {frame.width}×{frame.height}."
                        )
                    state, pause = "watching", RETRY_SECONDS
                    overdue = at - last >= (STILL_WITH_FACES if self.faces_in_view else STILL)
                    if motion.since_last(frame) or overdue:
                        self._keep(last := at, frame)
            except CameraLostError as error:
                if state != str(error):
                    self._tell(f"No picture from {self._camera.name}: {error}. Trying again.")
                state = str(error)
                self._stop.wait(pause)
                pause = min(2 * pause, LONGEST_RETRY_SECONDS)

    def _keep(self, at: float, frame: av.VideoFrame) -> None:
        scale = min(1, LONGEST_SIDE / max(frame.width, frame.height))
        width, height = round(frame.width * scale), round(frame.height * scale)
        jpeg = crops.to_jpeg(frame.to_ndarray(format="rgb24", width=width, height=height), QUALITY)
        with self._changed:
            self._frames.append((at, jpeg))
            self._changed.notify()
