"""Keeps a camera's decoder running, and holds its latest frames that are worth a look."""

import math
import os
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, Pipe

from facekeep.cameras import faults
from facekeep.cameras.faults import Fault
from facekeep.cameras.messages import Frame, Lost, Orders, Pulse

# Frames are dropped while recognition is so far behind. A fragment of MP4 brings many at once.
BEHIND_SECONDS, MOST_FRAMES = 1.5, 48
HANG_SECONDS = 20  # of silence, after which a decoder is replaced
RESTART_SECONDS = 1
COMMAND = [sys.executable, "-P", "-c", "from facekeep.cameras.decoder import main; main()"]


@dataclass(frozen=True)
class FeedState:
    """Its times are monotonic."""

    fault: Fault | None = None  # since the last picture
    picture_at: float = -math.inf
    dropped_at: float = -math.inf  # when frames were last lost for want of time
    frame_rate: float | None = None
    size: tuple[int, int] | None = None  # width and height of the frames that it gives


class Feed:
    def __init__(
        self, orders: Orders, on_change: Callable[[FeedState], None], niceness: int = 0
    ) -> None:
        """`on_change` is called when the picture comes or goes, or the fault becomes another."""
        self.state = FeedState()
        self._orders, self._on_change, self._niceness = orders, on_change, niceness
        self._frames: deque[tuple[float, Frame]] = deque(maxlen=MOST_FRAMES)  # and when each came
        self._changed, self._closed = threading.Condition(), threading.Event()
        self._decoder: Connection | None = None
        self._attentive, self._now = False, 0.0
        threading.Thread(target=self._run, daemon=True).start()

    def take(self, seconds: float) -> list[Frame]:
        """None, if none has come within so long."""
        with self._changed:
            self._changed.wait_for(lambda: self._frames, seconds)
            frames = [frame for _, frame in self._frames]
            self._frames.clear()
            return frames

    def attend(self, attentive: bool) -> None:
        """While attentive, it gives a frame each second even if nothing moves."""
        with self._changed:
            if attentive != self._attentive and self._decoder:
                with suppress(OSError):
                    self._decoder.send(attentive)
            self._attentive = attentive

    def close(self) -> None:
        self._closed.set()

    def _run(self) -> None:
        while not self._closed.is_set():
            with suppress(EOFError, OSError):
                self._run_decoder()
            if not self._closed.is_set():
                self._update(fault=faults.CRASHED, frame_rate=None)
                self._closed.wait(RESTART_SECONDS)

    def _run_decoder(self) -> None:
        own, theirs = Pipe()
        with theirs:
            process = _start(theirs.fileno())
        try:
            with own:
                if self._niceness:
                    with suppress(PermissionError):  # the whole service is nicer than that
                        os.setpriority(os.PRIO_PROCESS, process.pid, self._niceness)
                with self._changed:
                    own.send(self._orders)
                    own.send(self._attentive)
                    self._decoder = own
                self._receive(own, process)
        finally:
            with suppress(subprocess.TimeoutExpired):
                process.wait(1)
            process.kill()
            process.wait()

    def _receive(self, decoder: Connection, process: "subprocess.Popen[bytes]") -> None:
        """A watchdog kills a silent decoder, since it may have stopped in mid-message."""
        deadline, over = time.monotonic() + HANG_SECONDS, threading.Event()

        def watchdog() -> None:
            while not over.wait(1):
                if time.monotonic() > deadline:
                    process.kill()

        threading.Thread(target=watchdog, daemon=True).start()
        try:
            while not self._closed.is_set():
                if decoder.poll(0.5):
                    message = decoder.recv()
                    pause = message.retry_seconds if isinstance(message, Lost) else 0
                    deadline = time.monotonic() + pause + HANG_SECONDS
                    self._note(message)
        finally:
            over.set()
            with self._changed:
                self._decoder = None

    def _note(self, message: Frame | Pulse | Lost) -> None:
        now, dropped_at = time.monotonic(), self.state.dropped_at
        match message:
            case Lost():
                self._update(fault=message.fault, frame_rate=None)
            case Pulse():
                dropped_at = max(dropped_at, message.dropped_at)
                self._update(
                    fault=None, picture_at=now, frame_rate=message.frame_rate, dropped_at=dropped_at
                )
            case Frame():
                self._now = max(self._now, message.at)  # a new decoder has a new clock
                with self._changed:
                    self._frames.append((now, replace(message, at=self._now)))
                    while now - self._frames[0][0] > BEHIND_SECONDS:
                        dropped_at = now
                        self._frames.popleft()
                    self._changed.notify()
                size = message.pixels.shape[1::-1]
                self._update(fault=None, picture_at=now, dropped_at=dropped_at, size=size)

    def _update(self, **changes: object) -> None:
        before, self.state = self.state, replace(self.state, **changes)  # type: ignore[arg-type]
        if (before.fault, before.size) != (self.state.fault, self.state.size):
            self._on_change(self.state)


def _start(socket: int) -> "subprocess.Popen[bytes]":
    """Without the service's secrets, or its log, where a traceback could show a password."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("FACEKEEP_", "PG"))}
    return subprocess.Popen(
        [*COMMAND, str(socket)],
        env=environment | {"OPENBLAS_NUM_THREADS": "1"},
        pass_fds=[socket],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,  # so that Ctrl-C reaches only its parent
    )
