"""Decodes a camera's packets, and picks the frames that are worth a look.

Every packet is decoded, so no visit can fall between two key frames. While nothing moves, a rough
decoder does that without the deblocking filter, which saves a third of the time. When something
stirs, the exact decoder catches up from the last key frame. Only a machine that cannot keep up
looks at nothing but key frames while nothing moves.

The sizes of packets would be a cheaper sign of motion. But in a noisy stream of constant bit rate,
a small visitor changes them less than the encoder's own rate control does.
"""

import math
import time
from collections.abc import Iterator

import av
from av.video.codeccontext import VideoCodecContext

from facekeep.cameras.areas import Areas
from facekeep.cameras.capture import Packet, Video
from facekeep.cameras.messages import Frame
from facekeep.cameras.motion import Motion
from facekeep.video.containers import DECODING, INTERVAL
from facekeep.video.conversion import Converter
from facekeep.video.frames import Shape

LONGEST_SIDE = 1920
# Seconds between frames in which nothing moves: while attentive, and otherwise.
STILL_ATTENTIVE, STILL = 1, 30
CALM_SECONDS = 3  # without motion, after which the rough decoder takes over
CATCHING_UP_SECONDS = 0.4  # a stream whose key frames lie further apart in work is never rough
REORDERED = 8  # packets that a decoder may take before it gives a frame
DEBLOCKED = ("h264", "hevc")


class Sampler:
    def __init__(self, shape: Shape, areas: Areas) -> None:
        self.attentive = False  # someone is in view, or someone watches the picture
        self.short_of_time = False
        self.key_frames_only = False  # until the next key frame
        self.due, self.decoded = 0.0, 0
        self._converter, self._motion = Converter(shape, LONGEST_SIDE), Motion(areas)
        self._decoders: _Decoders | None = None
        self._sent = self._moved = -math.inf

    def frames(self, packet: Packet) -> Iterator[Frame]:
        if not self._decoders or self._decoders.video is not packet.video:
            self._decoders = _Decoders(packet.video)
        decoders, at = self._decoders, packet.at
        if at < self.due and packet.video.decoder.codec.intra_only:
            return
        calm = not self.attentive and at - self._moved > CALM_SECONDS
        if packet.data.is_keyframe:
            self.key_frames_only = calm and self.short_of_time
        elif self.key_frames_only:
            self.decoded += 1
            return
        frame = decoders.peek(packet) if self.key_frames_only else decoders.decode(packet, calm)
        if not frame:
            return
        self.decoded += 1
        moved = False
        if due := at >= self.due or self.key_frames_only:
            self.due = max(self.due + INTERVAL, at + INTERVAL / 2)
            if moved := self._motion.since_last(frame, self._converter.quarter_turns(frame)):
                self._moved, frame = at, decoders.catch_up() or frame
            if moved and self.key_frames_only:
                self.key_frames_only = False
                decoders.decode(packet, calm=False)
        overdue = at - self._sent >= (STILL_ATTENTIVE if self.attentive else STILL)
        # Errors build up in rough frames, but a key frame has next to none.
        if moved or (overdue and (frame.key_frame if decoders.is_rough else due)):
            self._sent = at
            pixel_aspect = packet.video.pixel_aspect or packet.video.decoder.sample_aspect_ratio
            yield Frame(at, self._converter.pixels(frame, float(pixel_aspect or 0)), moved)

    def begin_again(self) -> None:
        """The first frame of a new connection is always worth a look."""
        self._sent, self.key_frames_only = -math.inf, False


class _Decoders:
    def __init__(self, video: Video) -> None:
        self.video, self._rough_works = video, video.decoder.name in DEBLOCKED
        self._rough: VideoCodecContext | None = None
        self._kept: list[Packet] = []  # that only the rough decoder has had
        self._seconds, self._barren = math.inf, 0  # work since the key frame; packets since a frame

    @property
    def is_rough(self) -> bool:
        return self._rough is not None

    def decode(self, packet: Packet, calm: bool) -> av.VideoFrame | None:
        if packet.data.is_keyframe:
            if calm and self._rough_works and self._seconds < CATCHING_UP_SECONDS:
                self._rough = self._rough or self._new_rough()
            self._kept, self._seconds = [], 0
        started = time.thread_time()
        frame = _decode(self._rough or self.video.decoder, packet)
        self._seconds += time.thread_time() - started
        if self._rough:
            self._kept.append(packet)
            self._barren = 0 if frame else self._barren + 1
            self._rough_works = self._barren <= REORDERED
            if not (calm and self._rough_works and self._seconds < CATCHING_UP_SECONDS):
                return self.catch_up()
        return frame

    def peek(self, key: Packet) -> av.VideoFrame | None:
        """A key frame by itself. The decoder is then as new."""
        decoder, self._rough, self._kept = self.video.decoder, None, []
        decoder.flush_buffers()
        frame = _decode(decoder, key) or _decode(decoder, None)
        decoder.flush_buffers()
        return frame

    def catch_up(self) -> av.VideoFrame | None:
        """The latest frame again, but exact. None if it was exact already."""
        frame = None
        if self._rough:
            self.video.decoder.flush_buffers()
            for packet in self._kept:
                frame = _decode(self.video.decoder, packet) or frame
            self._rough, self._kept = None, []
        return frame

    def _new_rough(self) -> VideoCodecContext:
        rough = av.CodecContext.create(self.video.decoder.name, "r")
        assert isinstance(rough, VideoCodecContext)
        rough.options = DECODING | {"skip_loop_filter": "all"}
        rough.extradata, rough.thread_count = self.video.decoder.extradata, 1
        return rough


def _decode(decoder: VideoCodecContext, packet: Packet | None) -> av.VideoFrame | None:
    """Passes over a damaged packet, as a player does. None drains the decoder."""
    try:
        return next(reversed(decoder.decode(packet.data if packet else None)), None)
    except av.FFmpegError:
        return None
