"""The one place where a clip becomes frames. It opens nothing but the bytes that it is given."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from facekeep.errors import BadVideoError, TooLargeError
from facekeep.video.containers import open_container
from facekeep.vision.decoding import Photo

MAX_BYTES, MAX_SECONDS, MAX_FRAMES = 128 * 2**20, 300, 18_000
MAX_PIXELS = 4096 * 2304
INTERVAL = 0.25  # seconds between the frames that are looked at: a walker's face moves its width
FEWEST = 8  # frames are looked at, however short the clip
TURNED_EVERY = 4  # of those, one in so many is also searched sideways, which costs twice the rest
DECODER_THREADS = 2
CODECS = "h264,hevc,vp8,vp9,libdav1d,mjpeg,mpeg4"
SAFE = {
    "format_whitelist": "mov,matroska,avi,mjpeg,jpeg_pipe,mpjpeg",
    "protocol_whitelist": "none",
    "codec_whitelist": CODECS,
    "max_pixels": str(2 * MAX_PIXELS),  # with room for a codec's padding; `_check` has the limit
}
NOT_A_CLIP = "The file is not a video clip, or is damaged. Send an MP4, MOV, WebM, MKV or MJPEG."


@dataclass(frozen=True)
class Frame:
    number: int  # among those that are looked at
    at: float  # seconds from the first
    photo: Photo


class Clip:
    def __init__(self, file: BinaryIO, *, limited: bool = True) -> None:
        """Reads it through without decoding, so that one past a limit is refused at once."""
        self._file = file
        with self._opened() as (container, stream):
            _check(stream.codec_context.width, stream.codec_context.height)
            count, first, last = 0, math.inf, -math.inf
            for packet in _packets(container, stream):
                count += 1
                if packet.pts is not None and packet.time_base:
                    at = float(packet.pts * packet.time_base)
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
        first, at = None, -self._step
        with self._opened() as (container, stream):
            decoder = stream.codec_context
            decoder.thread_type, decoder.thread_count = "AUTO", DECODER_THREADS
            for frame in decoded(container, stream):
                if first is None:
                    first = frame.time or 0
                at = at + self._step if frame.time is None else max(at, frame.time - first)
                if at + self._step / 2 >= due:
                    yield Frame(number, at, photo_of(frame, stream, number))
                    due, number = max(due + interval, at + interval / 2), number + 1
        if not number:
            raise BadVideoError("No frame of the clip can be decoded. Send it again, whole.")

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, VideoStream]]:
        self._file.seek(0)
        try:
            with open_container(self._file, SAFE) as container:
                yield container, _video(container)
        except (av.FFmpegError, OSError, ValueError, OverflowError) as error:
            raise BadVideoError(NOT_A_CLIP) from error


def decoded(container: InputContainer, stream: VideoStream) -> Iterator[av.VideoFrame]:
    """Passes over damaged frames, as a player does. A camera's recording often starts with some."""
    for packet in chain(_packets(container, stream), [None]):  # None drains the decoder
        with suppress(av.InvalidDataError):
            yield from stream.decode(packet)


def photo_of(frame: av.VideoFrame, stream: VideoStream, number: int) -> Photo:
    """As a player shows it: with square pixels, and turned as the phone was held."""
    stretch = min(4, max(0.25, float(stream.sample_aspect_ratio or 0) or 1))
    _check(frame.width, frame.height)
    stored = frame.to_ndarray(format="rgb24", width=max(1, round(frame.width * stretch)))
    pixels = np.ascontiguousarray(np.rot90(stored, round(frame.rotation / 90)))
    return Photo(pixels, pixels.shape[1], pixels.shape[0], level=number % TURNED_EVERY > 0)


def _video(container: InputContainer) -> VideoStream:
    if not (stream := container.streams.best("video")):
        raise BadVideoError("The clip has no picture, or is damaged.")
    assert isinstance(stream, VideoStream)
    if not stream.codec_context or stream.codec_context.name not in CODECS.split(","):
        raise BadVideoError(
            "The clip's codec is not read. Save it as H.264, HEVC, VP8, VP9, AV1 or MJPEG."
        )
    stream.codec_context.options = {"max_pixels": SAFE["max_pixels"]}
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
