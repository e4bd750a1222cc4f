"""An RTSP camera that plays H.264 which was encoded beforehand, and so takes no core itself."""

import queue
import threading
import time
from collections.abc import Iterable
from fractions import Fraction

import av
from PIL import Image

from tests.support.cameras import PASSWORD

RATE, SIZE = 30, (1280, 720)
OPTIONS = {
    "preset": "veryfast",
    "tune": "zerolatency",
    "g": "60",
    "x264-params": "repeat-headers=1",
}
Film = list[tuple[bytes, bool]]  # packets, and whether each is a key frame


class Loop:
    def __init__(self, port: int, path: str) -> None:
        self.url = f"rtsp://cam:{PASSWORD}@127.0.0.1:{port}/{path}"
        self._asked: queue.Queue[tuple[Film, bool]] = queue.Queue()
        self._closed, self._thread = threading.Event(), threading.Thread(target=self._run)

    def __enter__(self) -> "Loop":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self.play([])
        self._thread.join()

    @staticmethod
    def encoded(pictures: Iterable[Image.Image]) -> Film:
        codec = av.CodecContext.create("libx264", "w")
        (codec.width, codec.height), codec.pix_fmt, codec.options = SIZE, "yuv420p", OPTIONS
        codec.time_base, codec.framerate, codec.bit_rate = Fraction(1, RATE), RATE, 3_000_000
        film = []
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_image(picture)
            frame.pts = number
            film += [(bytes(packet), packet.is_keyframe) for packet in codec.encode(frame)]
        return film

    def play(self, film: Film, endlessly: bool = False) -> float:
        """At once. After it, the last endless one goes on. Gives the time."""
        self._asked.put((film, endlessly))
        return time.monotonic()

    def _run(self) -> None:
        usual, _ = self._asked.get()
        with av.open(self.url, "w", "rtsp", {"rtsp_transport": "tcp"}) as container:
            stream = container.add_stream("libx264", RATE, OPTIONS)
            stream.width, stream.height = SIZE
            started, number, rest = time.monotonic(), 0, list(usual)
            while not self._closed.wait(started + number / RATE - time.monotonic()):
                if not self._asked.empty():
                    film, endlessly = self._asked.get()
                    usual, rest = film if endlessly else usual, list(film)
                rest = rest or list(usual)
                data, is_key = rest.pop(0)
                packet = av.Packet(data)
                packet.stream, packet.is_keyframe, packet.time_base = (
                    stream,
                    is_key,
                    Fraction(1, RATE),
                )
                packet.pts = packet.dts = number
                container.mux(packet)
                number += 1
