"""The one place where a clip becomes frames. It opens nothing but the bytes that it is given."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from facekeep.errors import BadVideoError, TooLargeError
from facekeep.video import animations
from facekeep.video.containers import CODECS, DECODING, INTERVAL, MAX_PIXELS, SAFE, open_container
from facekeep.video.conversion import Converter
from facekeep.vision.decoding import Photo

MAX_BYTES, MAX_SECONDS, MAX_FRAMES = 128 * 2**20, 300, 18_000
FEWEST = 8  # frames are looked at, however short the clip
TURNED_EVERY = 4  # of those, one in so many is also searched sideways, which costs twice the rest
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
        count, first, last = 0, math.inf, -math.inf
        with _reading(), closing(self._times()) as times:
            for at in times:
                count += 1
                if at is not None:
                    first, last = min(first, at), max(last, at)
                if limited and (count > MAX_FRAMES or last - first > MAX_SECONDS):
                    raise TooLargeError(
                        f"The clip is over {MAX_SECONDS // 60} minutes or {MAX_FRAMES:,} frames "
                        "long. Send it in parts."
                    )
        self.seconds = max(0, last - first)
        self._step = self.seconds / max(1, count - 1) or INTERVAL

    def frames(self) -> Iterator[Frame]:
        interval, due, number = min(INTERVAL, self.seconds / FEWEST), 0.0, 0
        first, at, converter = None, -self._step, Converter()
        with _reading(), closing(self._decoded()) as decoded:
            for time, frame, pixel_aspect in decoded:
                if first is None:
                    first = time or 0
                at = at + self._step if time is None else max(at, time - first)
                if at + self._step / 2 >= due:
                    _check(frame.width, frame.height)
                    yield Frame(number, at, photo_of(converter.pixels(frame, pixel_aspect), number))
                    due, number = max(due + interval, at + interval / 2), number + 1
        if not number:
            raise BadVideoError("No frame of the clip can be decoded. Send it again, whole.")

    def _times(self) -> Generator[float | None]:
        if self._is_webp:
            _check(*animations.size(self._file))
            yield from animations.times(self._file)
            return
        with self._opened() as (container, stream):
            _check(stream.codec_context.width, stream.codec_context.height)
            for packet in _packets(container, stream):
                timed = packet.pts is not None and packet.time_base
                yield float((packet.pts or 0) * packet.time_base) if timed else None

    def _decoded(self) -> Generator[tuple[float | None, av.VideoFrame, float]]:
        """With each frame's time, and the shape of its pixels."""
        if self._is_webp:
            yield from ((at, frame, 1) for at, frame in animations.frames(self._file))
            return
        with self._opened() as (container, stream):
            decoder = stream.codec_context
            decoder.thread_type, decoder.thread_count = "AUTO", DECODER_THREADS
            for packet in chain(_packets(container, stream), [None]):  # None drains the decoder
                # Passes over damaged frames, as a player does. Recordings often start with some.
                with suppress(av.InvalidDataError):
                    for frame in stream.decode(packet):
                        yield frame.time, frame, float(stream.sample_aspect_ratio or 0)

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, VideoStream]]:
        self._file.seek(0)
        with open_container(self._file, SAFE) as container:
            yield container, _video(container)


def photo_of(pixels: np.ndarray, number: int) -> Photo:
    return Photo(pixels, pixels.shape[1], pixels.shape[0], level=number % TURNED_EVERY > 0)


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


def _check(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise TooLargeError(f"The clip has {width}×{height} pixels, over the limit of 4096×2304.")
