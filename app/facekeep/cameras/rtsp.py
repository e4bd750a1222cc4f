"""Opens an RTSP stream, over TCP if the camera offers it and else over UDP."""

import select
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from av.container import InputContainer

from facekeep.cameras.sources import SILENT_SECONDS, Source
from facekeep.video.containers import SAFE, open_container

OPTIONS = SAFE | {
    "rtsp_flags": "prefer_tcp",
    "allowed_media_types": "video",
    "format_whitelist": "rtsp,mpegts",
    "protocol_whitelist": "tcp,udp,rtp",
    "analyzeduration": "500000",  # microseconds, which the first frame waits
    "fpsprobesize": "0",
}


@contextmanager
def opened(source: Source) -> Iterator[InputContainer]:
    if source.url.scheme == "rtsp":
        # FFmpeg gives one and the same error for most reasons why it cannot connect.
        socket.create_connection(source.host_and_port, SILENT_SECONDS).close()
        with open_container(source.address, OPTIONS, "rtsp", SILENT_SECONDS) as container:
            yield container
        return
    camera = source.trust.connect(source.host_and_port, SILENT_SECONDS)
    login, at, _ = source.url.netloc.rpartition("@")
    inner = source.url._replace(scheme="rtsp", netloc=f"{login}{at}127.0.0.1:{_tunnel(camera)}")
    options = OPTIONS | {"rtsp_transport": "tcp"}
    with open_container(inner.geturl(), options, "rtsp", SILENT_SECONDS) as container:
        yield container


def _tunnel(camera: ssl.SSLSocket) -> int:
    """A port that takes one connection, and leads it to the camera. FFmpeg cannot pin."""
    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(SILENT_SECONDS)

    def relay() -> None:
        with suppress(OSError), camera:
            with listener:
                ffmpeg = listener.accept()[0]
            with ffmpeg:
                _copy_both_ways(camera, ffmpeg)

    port = listener.getsockname()[1]
    threading.Thread(target=relay, daemon=True).start()
    return port


def _copy_both_ways(camera: ssl.SSLSocket, ffmpeg: socket.socket) -> None:
    while True:
        ready = [camera] if camera.pending() else select.select([camera, ffmpeg], [], [])[0]
        for sender in ready:
            camera.setblocking(False)  # a TLS record need not hold any data
            try:
                data = sender.recv(2**16)
            except ssl.SSLWantReadError:
                continue
            if not data:
                return
            camera.settimeout(SILENT_SECONDS)
            (ffmpeg if sender is camera else camera).sendall(data)
