"""A camera's packets, as they come. It drops packets rather than fall behind."""

import math
import socket
import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import av
import httpx
from av.container import InputContainer
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from facekeep.cameras import certificates, faults, rtsp, web
from facekeep.cameras.faults import CameraLostError, Fault
from facekeep.cameras.sources import SILENT_SECONDS, Source
from facekeep.video.containers import CODECS, DECODING, INTERVAL, open_container

BEHIND_SECONDS = 2
AHEAD_SECONDS = 10  # that the clock may run, when a camera sends several seconds at once
WEBCAM = {"video_size": "1280x720", "framerate": "30"}


@dataclass(frozen=True, eq=False)
class Video:
    decoder: VideoCodecContext
    pixel_aspect: float  # 0 if the container does not say


@dataclass(frozen=True)
class Packet:
    video: Video
    data: "av.Packet[VideoStream]"
    at: float  # monotonic seconds, spaced as the frames were filmed
    arrived: float


class Capture:
    """One connection. A thread takes packets off it as they come, so that their age is known."""

    def __init__(self, source: Source, not_before: float) -> None:
        self.now, self.received, self.dropped_at = not_before, 0, -math.inf
        self._source, self._changed = source, threading.Condition()
        self._packets: list[Packet] = []
        self._fault: Fault | None = None
        self._due, self._closed = 0.0, False
        self._thread = threading.Thread(target=self._read, daemon=True)
        self._thread.start()

    def take(self, due: float) -> list[Packet]:
        """Waits for the packet that is due. Decoding several at a time keeps the cache warm."""
        with self._changed:
            self._due = due
            self._changed.wait_for(
                lambda: self._fault or (self._packets and self.now >= due), INTERVAL
            )
            if self._fault and not self._packets:
                raise CameraLostError(self._fault)
            packets, self._packets = self._packets, []
            return packets

    def close(self) -> None:
        """Gives it a moment to say goodbye, since a camera has few places for viewers."""
        self._closed = True
        self._thread.join(0.5)

    def _read(self) -> None:
        fault = faults.ENDED
        try:
            for container in _containers(self._source):
                self._demux(container)
                if self._closed:
                    break
        except Exception as error:
            fault = _fault_of(error, self._source, connected=self.received > 0)
        with self._changed:
            self._fault = fault
            self._changed.notify()

    def _demux(self, container: InputContainer) -> None:
        stream = _stream(container, webcam=bool(self._source.driver))
        video = Video(stream.codec_context, float(stream.sample_aspect_ratio or 0))
        before, skipping = None, False
        for data in container.demux(stream):
            if self._closed:
                return
            if not data.size:
                continue
            stamp = None if data.dts is None else float(data.dts * data.time_base)
            step = 0 if stamp is None or before is None else max(0, min(1, stamp - before))
            before, arrived = stamp, time.monotonic()
            with self._changed:
                self.now = min(max(self.now + step, arrived), arrived + AHEAD_SECONDS)
                self.received += 1
                if self._packets and arrived - self._packets[0].arrived > BEHIND_SECONDS:
                    self._packets, self.dropped_at, skipping = [], arrived, True
                skipping = skipping and not data.is_keyframe  # others need the ones before
                if not skipping:
                    self._packets.append(Packet(video, data, self.now, arrived))
                    if self.now >= self._due:
                        self._changed.notify()


def _containers(source: Source) -> Iterator[InputContainer]:
    if source.driver:
        with open_container(source.address, WEBCAM, source.driver, SILENT_SECONDS) as container:
            yield container
    elif source.url.scheme.startswith("rtsp"):
        with rtsp.opened(source) as container:
            yield container
    else:
        yield from web.containers(source)


def _stream(container: InputContainer, *, webcam: bool) -> VideoStream:
    if not container.streams.video:
        raise CameraLostError(faults.NOT_VIDEO)
    stream = container.streams.video[0]
    if not (decoder := stream.codec_context) or not (webcam or decoder.name in CODECS.split(",")):
        raise CameraLostError(faults.CODEC)
    decoder.options, decoder.thread_count = dict(DECODING), 1  # threads would hold frames back
    return stream


def _fault_of(error: BaseException, source: Source, *, connected: bool) -> Fault:
    """In the operator's words. httpx wraps the error that tells most."""
    while isinstance(error, httpx.HTTPError) or type(error).__module__ == "httpcore":
        if not (inner := error.__cause__ or error.__context__):
            break
        error = inner
    if source.driver:
        return faults.NO_WEBCAM
    fault = _known_fault(error) or (faults.SILENT if connected else faults.UNREACHABLE)
    if isinstance(error, ssl.SSLCertVerificationError):
        with suppress(OSError):
            return certificates.untrusted(
                source.host_and_port, SILENT_SECONDS, error.verify_message
            )
    if fault == faults.WRONG_LOGIN and not (source.url.username or source.url.query):
        return faults.NEEDS_LOGIN
    return faults.ENDED if connected and fault in (faults.NOT_VIDEO, faults.NO_TLS) else fault


def _known_fault(error: BaseException) -> Fault | None:
    match error:
        case CameraLostError():
            return error.fault
        case av.HTTPUnauthorizedError() | av.HTTPForbiddenError():
            return faults.WRONG_LOGIN
        case av.HTTPNotFoundError() | av.HTTPBadRequestError():
            return faults.WRONG_PATH
        case socket.gaierror():
            return faults.NO_HOST
        case ConnectionRefusedError():
            return faults.REFUSED
        case ssl.SSLError():
            return faults.NO_TLS
        case av.FFmpegError() if isinstance(error, ValueError | EOFError):
            return faults.NOT_VIDEO
    return None
