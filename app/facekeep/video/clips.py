"""The one place where a clip becomes frames. It opens nothing but the bytes that it is given."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from facekeep.errors import BadVideoError, TooLargeError
from facekeep.video import animations
from facekeep.video.containers import CODECS, DECODING, INTERVAL, MAX_PIXELS, SAFE, open_container
from facekeep.video.conversion import Converter
from facekeep.video.frames import photo_of
from facekeep.vision.changes import Changes
from facekeep.vision.decoding import Photo

MAX_SECONDS, MAX_FRAMES = 300, 18_000
FEWEST = 8  # frames are looked at, however short the clip
WHOLE_EVERY = 16  # of those, one in so many is scanned all over, even where nothing has changed
DECODER_THREADS = 2
NOT_A_CLIP = (
    "The file is not a video clip, or is damaged. "
    "Send an MP4, MOV, WebM, MKV, AVI, MTS, FLV or MJPEG, or an animated GIF or WebP."
)


@dataclass(frozen=True)
class Frame:
    number: int  # among those that are looked at
    at: float  # seconds from the first
    photo: Photo


class Clip:
    def __init__(self, file: BinaryIO, *, limited: bool = True) -> None:
        """Reads it through without decoding, so that one past a limit is refused at once."""
        self._file, self._is_webp = file, animations.is_webp(file)
        count, first, last, timed = 0, math.inf, -math.inf, []
        with _reading(), closing(self._times()) as times:
            for at in times:
                count += 1
                if at is not None:
                    timed.append(at)
                    first, last = min(first, at), max(last, at)
                if limited and (count > MAX_FRAMES or last - first > MAX_SECONDS):
                    raise TooLargeError(
                        f"The clip is over {MAX_SECONDS // 60} minutes or {MAX_FRAMES:,} frames "
                        "long. Send it in parts."
                    )
        self.seconds = max(0, last - first)
        self._step = self.seconds / max(1, count - 1) or INTERVAL
        pace, self._first = self._pace(), first
        self._unwanted = {at for at in sorted(set(timed)) if not pace.takes(at)}

    def frames(self) -> Iterator[Frame]:
        number, pace, converter, changes = 0, self._pace(), Converter(), Changes()
        with _reading(), closing(self._decoded()) as decoded:
            for time, frame, pixel_aspect in decoded:
                if pace.takes(time):
                    _check(frame.width, frame.height)
                    pixels = converter.pixels(frame, pixel_aspect)
                    change = changes.next(pixels, afresh=not number % WHOLE_EVERY)
                    yield Frame(number, pace.at, photo_of(pixels, number, change))
                    number += 1
        if not number:
            raise BadVideoError("No frame of the clip can be decoded. Send it again, whole.")

    def _pace(self) -> "_Pace":
        return _Pace(min(INTERVAL, self.seconds / FEWEST), self._step)

    def _times(self) -> Generator[float | None]:
        if self._is_webp:
            _check(*animations.size(self._file))
            yield from animations.times(self._file)
            return
        with self._opened() as (container, stream):
            _check(stream.codec_context.width, stream.codec_context.height)
            yield from map(_time_of, _packets(container, stream))

    def _decoded(self) -> Generator[tuple[float | None, av.VideoFrame, float]]:
        """With each frame's time, and the shape of its pixels."""
        if self._is_webp:
            yield from ((at, frame, 1) for at, frame in animations.frames(self._file))
            return
        with self._opened() as (container, stream):
            decoder = stream.codec_context
            decoder.thread_type, decoder.thread_count = "AUTO", DECODER_THREADS
            may_skip, as_planned = False, None
            for packet in chain(_packets(container, stream), [None]):  # None drains the decoder
                # A frame that is not looked at, and that no other is made from, is not decoded.
                unwanted = may_skip and packet and _time_of(packet) in self._unwanted
                decoder.skip_frame = "NONREF" if unwanted else "DEFAULT"
                # Passes over damaged frames, as a player does. Recordings often start with some.
                with suppress(av.InvalidDataError):
                    for frame in stream.decode(packet):
                        # Elsewhere a packet may be half a frame, or be needed after all.
                        whole = decoder.name == "h264" and not frame.interlaced_frame
                        if as_planned is None:  # AVI's packets do not have their frames' times
                            as_planned = (
                                frame.time == self._first and container.format.name != "avi"
                            )
                        may_skip = whole and as_planned
                        yield frame.time, frame, float(stream.sample_aspect_ratio or 0)

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, VideoStream]]:
        self._file.seek(0)
        with open_container(self._file, SAFE) as container:
            yield container, _video(container)


@dataclass
class _Pace:
    """Picks the frames that are looked at, from each frame's time in turn."""

    interval: float
    step: float  # from one frame to the next, where they have no times
    at: float = 0  # of the latest, from the first
    _first: float | None = None
    _due: float = 0

    def takes(self, time: float | None) -> bool:
        if self._first is None:
            self._first = time or 0
        else:
            self.at = self.at + self.step if time is None else max(self.at, time - self._first)
        if taken := self.at + self.step / 2 >= self._due:
            self._due = max(self._due + self.interval, self.at + self.interval / 2)
        return taken


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (av.FFmpegError, OSError, ValueError, OverflowError, EOFError) as error:
        raise BadVideoError(NOT_A_CLIP) from error


def _video(container: InputContainer) -> VideoStream:
    if not (stream := container.streams.best("video")):
        raise BadVideoError("The clip has no picture, or is damaged.")
    assert isinstance(stream, VideoStream)
    if not stream.codec_context or stream.codec_context.name not in CODECS.split(","):
        raise BadVideoError(
            "The clip's codec is not read. Save it as H.264, HEVC, VP8, VP9, AV1 or MJPEG."
        )
    stream.codec_context.options = dict(DECODING)
    return stream


def _packets(container: InputContainer, stream: VideoStream) -> "Iterator[av.Packet[VideoStream]]":
    try:
        yield from (packet for packet in container.demux(stream) if packet.size)
    except av.InvalidDataError:
        if container.format.name != "mpjpeg":  # a saved stream has no end: it just breaks off
            raise


def _time_of(packet: "av.Packet[VideoStream]") -> float | None:
    return (
        float(packet.pts * packet.time_base)
        if packet.pts is not None and packet.time_base
        else None
    )


def _check(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise TooLargeError(f"The clip has {width}×{height} pixels, over the limit of 4096×2304.")
