"""The process that reads one camera, so that a crash or a hang in FFmpeg ends nothing else.

`Feed` starts it, and sends it `Orders` through a socket, where no process list can show them.
"""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from typing import NoReturn

from facekeep.cameras import faults
from facekeep.cameras.capture import Capture
from facekeep.cameras.contention import Contention
from facekeep.cameras.faults import CameraLostError, Cause, Fault
from facekeep.cameras.messages import LOGIN_RETRY_SECONDS, Lost, Orders, Pulse
from facekeep.cameras.sampling import Sampler

PULSE_SECONDS, RATE_PULSES = 1, 6
RETRY_SECONDS, LONGEST_RETRY_SECONDS = 0.5, 4
SECOND_CHANCES = 2, 20  # seconds, for a login that has worked: a busy camera may refuse it too
UNDECODABLE_SECONDS = 15  # longer than cameras wait between key frames


class _Retries:
    def __init__(self) -> None:
        self._pause = RETRY_SECONDS
        self._second_chances: Iterator[int] = iter(())

    def after(self, fault: Fault, *, worked: bool) -> Lost:
        if worked:
            self._pause, self._second_chances = RETRY_SECONDS, iter(SECOND_CHANCES)
        else:
            self._pause = min(2 * self._pause, LONGEST_RETRY_SECONDS)
        if fault.cause is not Cause.LOGIN:
            return Lost(fault, self._pause)
        if pause := next(self._second_chances, None):
            return Lost(faults.TURNED_AWAY, pause)
        return Lost(fault, LOGIN_RETRY_SECONDS)


def main() -> None:
    feed, stop = Connection(int(sys.argv[1])), threading.Event()
    orders: Orders = feed.recv()
    sampler, retries, now = Sampler(orders.shape, orders.areas), _Retries(), 0.0
    threading.Thread(target=_listen, args=[feed, sampler, stop], daemon=True).start()
    while not stop.is_set():
        decoded = sampler.decoded
        try:
            with closing(capture := Capture(orders.source, now)):
                _follow(capture, sampler, feed, stop)
        except CameraLostError as error:
            now = capture.now
            feed.send(lost := retries.after(error.fault, worked=sampler.decoded > decoded))
            stop.wait(lost.retry_seconds)


def _follow(capture: Capture, sampler: Sampler, feed: Connection, stop: threading.Event) -> None:
    """It sends no pulse without pictures, so that the feed notices a hang anywhere."""
    sampler.begin_again()
    pulses: deque[tuple[float, int]] = deque(maxlen=RATE_PULSES)  # when, and the packets so far
    decoded, last_pulse, contention = sampler.decoded, time.monotonic(), Contention()
    while not stop.is_set():
        packets = capture.take(sampler.due)
        sampler.short_of_time = contention.short_of_time
        with contention.measuring():
            frames = [frame for packet in packets for frame in sampler.frames(packet)]
        for frame in frames:
            feed.send(frame)
        now = time.monotonic()
        if sampler.decoded > decoded and (not pulses or now - last_pulse >= PULSE_SECONDS):
            pulses.append((now, capture.received))
            then, received = pulses[0]
            rate = (capture.received - received) / (now - then) if now > then else None
            feed.send(Pulse(rate, now if sampler.key_frames_only else capture.dropped_at))
            decoded, last_pulse = sampler.decoded, now
        elif capture.received and now - last_pulse > UNDECODABLE_SECONDS:
            raise CameraLostError(faults.UNDECODABLE)


def _listen(feed: Connection, sampler: Sampler, stop: threading.Event) -> NoReturn:
    """It ends the process once the feed has closed, or has been killed."""
    with suppress(EOFError, OSError):
        while True:
            sampler.attentive = feed.recv()
    stop.set()
    time.sleep(1)
    os._exit(0)
