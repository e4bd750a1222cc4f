"""A camera's stream as frames. It drops frames rather than fall behind."""

import hashlib
import re
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from facekeep.cameras.certificates import Trust
from facekeep.errors import FacekeepError, InvalidInputError
from facekeep.settings import unquoted
from facekeep.video.containers import open_container

SILENT_SECONDS = 5  # after which a camera counts as lost
BEHIND_SECONDS = 1
NETWORK = {
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    "format_whitelist": "rtsp,mpjpeg,mjpeg,jpeg_pipe,mpegts",
    "protocol_whitelist": "http,https,tcp,tls,rtp",
    "analyzeduration": "500000",  # microseconds, which the first frame waits
    "fpsprobesize": "0",
}
WEBCAM = {"video_size": "1280x720", "framerate": "30"}


class CameraLostError(FacekeepError):
    """Its text never holds the camera's address, which may hold a password."""


@dataclass(frozen=True)
class Camera:
    name: str  # safe to show
    address: str = field(repr=False)
    driver: str | None = None  # for a webcam
    trust: Trust = field(default_factory=Trust)

    @classmethod
    def at(cls, source: str) -> "Camera":
        if webcam := re.fullmatch(r"(?:/dev/video)?(\d+)|/dev/\S+", source := unquoted(source)):
            if sys.platform == "darwin":
                return cls("webcam", f"{webcam[1]}:none", "avfoundation")
            return cls("webcam", f"/dev/video{webcam[1]}" if webcam[1] else source, "v4l2")
        if not (url := re.fullmatch(r"(rtsps?|https?)://(.+)", source, re.IGNORECASE)):
            raise InvalidInputError(
                "The camera must be an rtsp:// or http:// address, or a webcam such as 0. "
                "For a file, use facekeep identify."
            )
        login, _, place = url[2].rpartition("@")
        unclear = re.search(r"[/?#]", login)  # which part is the host, and which a password
        host = "camera" if unclear else re.sub(r":[^\]]*$", "", re.split(r"[/?#]", place)[0])
        own = hashlib.sha256(place.encode()).hexdigest()[:4]  # a recorder has many on one host
        return cls(f"{host[:59]}-{own}", f"{url[1].lower()}://{url[2]}")

    def frames(
        self, interval: float, stop: threading.Event
    ) -> Iterator[tuple[float, av.VideoFrame]]:
        """One in each `interval`, with the monotonic time at which it arrived."""
        try:
            options = WEBCAM if self.driver else NETWORK | self.trust.options
            with open_container(self.address, options, self.driver, SILENT_SECONDS) as container:
                if not container.streams.video:
                    raise CameraLostError("It sends no picture")
                with _PacketReader(container) as reader:
                    yield from _decoded(reader, interval, stop)
        except (av.FFmpegError, OSError, ValueError) as error:
            raise CameraLostError(self._cause(error)) from None

    def _cause(self, error: Exception) -> str:
        if isinstance(error, av.ExitError):
            return "It has gone silent"
        refused = self.trust.fault(self.address, SILENT_SECONDS)
        return refused or getattr(error, "strerror", None) or "It cannot be read"


class _PacketReader:
    """Takes packets off the connection as they come, so that each one's age is known."""

    def __init__(self, container: InputContainer) -> None:
        self.stream: VideoStream = container.streams.video[0]
        self._container, self._changed = container, threading.Condition()
        self._packets: deque[tuple[float, av.Packet[VideoStream]]] = deque()
        self._end: Exception | None = None
        self._thread = threading.Thread(target=self._read, daemon=True)

    def __enter__(self) -> "_PacketReader":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._end = self._end or EOFError()
        self._thread.join()  # the container must outlive it

    def take(self) -> "tuple[float, av.Packet[VideoStream]]":
        with self._changed:
            self._changed.wait_for(lambda: self._packets or self._end)
            if self._end:
                raise self._end
            return self._packets.popleft()

    def _read(self) -> None:
        end: Exception = CameraLostError("The stream has ended")
        skipping = False
        try:
            for packet in self._container.demux(self.stream):
                if self._end:
                    break
                with self._changed:
                    now = time.monotonic()
                    if self._packets and now - self._packets[0][0] > BEHIND_SECONDS:
                        self._packets.clear()
                        skipping = True
                    skipping = skipping and not packet.is_keyframe  # others need the ones before
                    if packet.size and not skipping:
                        self._packets.append((now, packet))
                        self._changed.notify()
        except Exception as error:
            end = error
        with self._changed:
            self._end = end
            self._changed.notify()


def _decoded(
    reader: _PacketReader, interval: float, stop: threading.Event
) -> Iterator[tuple[float, av.VideoFrame]]:
    stream, due = reader.stream, 0.0
    stream.codec_context.thread_count = 1  # frame threads would hold frames back
    each_stands_alone = stream.codec_context.codec.intra_only
    while not stop.is_set():
        at, packet = reader.take()
        if at < due and each_stands_alone:
            continue
        with suppress(av.InvalidDataError):
            for frame in stream.decode(packet):
                if at >= due:
                    due = max(due + interval, at + interval / 2)
                    yield at, frame
