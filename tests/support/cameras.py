"""Cameras on loopback, which show real faces."""

import hashlib
import threading
import time
from base64 import b64encode
from contextlib import suppress
from fractions import Fraction
from urllib.request import parse_http_list, parse_keqv_list

import av

from tests.support.photos import saved
from tests.support.receivers import Http, Program, free_port

PASSWORD = "s3cret-of-the-camera"
MEDIAMTX = f"""
rtspAddress: 127.0.0.1:{{port}}
rtmp: no
hls: no
webrtc: no
srt: no
authInternalUsers:
- user: cam
  pass: {PASSWORD}
  permissions: [action: publish, action: read]
paths:
  door:
  ~^camera:
"""


def with_login(url, password=PASSWORD):
    return url.replace("//", f"//cam:{password}@")


def mediamtx(folder, transport="tcp", certificate=None):
    """With a certificate, it also speaks rtsps on its `tls_port`."""
    more, tls_port, even = f"rtspTransports: [{transport}]\n", free_port(), free_port() // 2 * 2
    more += f"rtpAddress: 127.0.0.1:{even}\nrtcpAddress: 127.0.0.1:{even + 1}\n"
    if certificate:
        more += f"rtspEncryption: optional\nrtspsAddress: 127.0.0.1:{tls_port}\n"
        more += f"rtspServerCert: {certificate}\nrtspServerKey: {certificate.with_suffix('.key')}\n"
    program = Program("mediamtx", folder, MEDIAMTX + more)
    program.tls_port = tls_port
    return program


class Showing:
    """`picture` is an image, or a function that gives the next one."""

    def show(self, picture):
        self.picture = picture

    def next_picture(self):
        return self.picture() if callable(self.picture) else self.picture

    def film(self, container, closed, rate=10):
        options = {"preset": "superfast", "tune": "zerolatency", "g": str(rate)}
        stream = container.add_stream("libx264", rate, options)
        (stream.width, stream.height), started, number = (
            self.next_picture().size,
            time.monotonic(),
            0,
        )
        while not closed.wait(started + number / rate - time.monotonic()):
            frame = av.VideoFrame.from_image(self.next_picture())
            frame.pts, frame.time_base = number, Fraction(1, rate)
            container.mux(stream.encode(frame))
            number += 1


class RtspCamera(Showing):
    """Publishes H.264, and goes on when its server comes back."""

    def __init__(self, port, picture, transport="tcp"):
        self.picture, self._transport = picture, transport
        self.url = with_login(f"rtsp://127.0.0.1:{port}/door")
        self._closed, self._thread = threading.Event(), threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._thread.join()

    def _run(self):
        options = {"rtsp_transport": self._transport}
        while not self._closed.wait(0.2):
            with suppress(av.FFmpegError, OSError), av.open(self.url, "w", "rtsp", options) as out:
                self.film(out, self._closed)


class HttpCamera(Http, Showing):
    """Serves /mjpeg, /snapshot, /flv and /mp4. `login` is basic or digest."""

    def __init__(self, picture, certificate=None, login=None):
        self.picture, self.login, self.refused, self.streams = picture, login, 0, 0
        super().__init__(certificate)

    def answer(self, handler):
        if self.login and not self._admits(given := handler.headers["authorization"] or ""):
            self.refused += bool(given)
            handler.send_response(401)
            handler.send_header("WWW-Authenticate", f'{self.login.title()} realm="r", nonce="n"')
            return handler.end_headers()
        kind = handler.path[1:].partition("?")[0]
        if kind not in ("mjpeg", "snapshot", "flv", "mp4"):
            return handler.send_error(404)
        handler.send_response(200)
        handler.end_headers()
        if kind == "snapshot":
            return handler.wfile.write(self._jpeg())
        self.streams += 1
        try:
            return (
                self._mjpeg(handler.wfile) if kind == "mjpeg" else self._muxed(handler.wfile, kind)
            )
        finally:
            self.streams -= 1

    def _jpeg(self):
        return saved(self.next_picture(), "JPEG", quality=90)

    def _mjpeg(self, out):
        while not self.closed.wait(0.1):
            jpeg = self._jpeg()
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            out.write(head.encode() + jpeg + b"\r\n")

    def _muxed(self, out, kind):
        class Latin1Title:
            def write(self, data):
                return out.write(bytes(data).replace(b"Entree", b"Entr\xe9e"))

        options = {"movflags": "frag_keyframe+empty_moov"} if kind == "mp4" else {}
        with suppress(av.FFmpegError), av.open(Latin1Title(), "w", kind, options) as container:
            container.metadata["title"] = "Entree"
            self.film(container, self.closed)

    def _admits(self, header):
        if self.login == "basic":
            return header == "Basic " + b64encode(f"cam:{PASSWORD}".encode()).decode()
        if not header.startswith("Digest "):
            return False
        fields = parse_keqv_list(parse_http_list(header.removeprefix("Digest ")))
        parts = _md5(f"cam:r:{PASSWORD}"), "n", _md5(f"GET:{fields['uri']}")
        return fields["response"] == _md5(":".join(parts))


def _md5(text):
    return hashlib.md5(text.encode()).hexdigest()
