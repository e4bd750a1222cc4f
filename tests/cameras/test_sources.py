"""Each kind of source, through the real decoder process."""

import socket
import ssl
from contextlib import closing
from hashlib import sha256

import numpy as np
import pytest

from facekeep.cameras.certificates import Trust
from facekeep.cameras.feed import Feed
from facekeep.cameras.options import Options
from facekeep.cameras.sources import Source
from facekeep.errors import InvalidInputError
from tests.support.cameras import HttpCamera, RtspCamera, mediamtx, with_login
from tests.support.clips import filmed, shot
from tests.support.processes import eventually
from tests.support.receivers import Http, Receiver, free_port, self_signed

PICTURE = shot((1, 100))


def opened(address, trust=None, **options):
    return closing(Feed(Options(**options).checked().orders(address, trust), lambda _: None))


def assert_shows(address, picture=PICTURE, **options):
    with opened(address, **options) as feed:
        [frame, *_] = eventually(lambda: feed.take(1))
    assert np.abs(frame.pixels - np.asarray(picture, int)).mean() < 5


def fault_of(address, **options):
    with opened(address, **options) as feed:
        return eventually(lambda: feed.state.fault)


def fingerprint_of(certificate):
    return sha256(ssl.PEM_cert_to_DER_cert(certificate.read_text())).hexdigest()


@pytest.mark.parametrize(("path", "login"), [("flv", "digest"), ("mp4", "basic")])
def test_a_stream_over_http_is_read_even_if_its_title_is_not_utf8(path, login):
    with HttpCamera(PICTURE, login=login) as camera:
        assert_shows(f"{with_login(camera.url)}/{path}")
    assert camera.refused == 0


@pytest.mark.parametrize("login", ["basic", "digest"])
def test_a_snapshot_address_is_polled(login):
    with (
        HttpCamera(shot(), login=login) as camera,
        opened(with_login(camera.url) + "/snapshot") as feed,
    ):
        eventually(lambda: feed.take(1))
        camera.show(PICTURE)
        eventually(lambda: any(frame.pixels.std() > 10 and frame.moved for frame in feed.take(1)))
        assert (feed.state.fault, camera.refused) == (None, 0)


def test_a_login_that_has_worked_outlasts_a_refusal():
    with (
        HttpCamera(shot(), login="basic") as camera,
        opened(with_login(camera.url) + "/snapshot") as feed,
    ):
        eventually(lambda: feed.take(1))
        camera.login = "digest"
        assert eventually(lambda: feed.state.fault).cause != "login"
        eventually(lambda: not feed.state.fault)


def test_a_squeezed_picture_that_lies_on_its_side_is_put_right():
    with HttpCamera(PICTURE.rotate(90, expand=True).resize((480, 480))) as camera:
        assert_shows(
            camera.url + "/mjpeg", PICTURE.resize((480, 240)), aspect_ratio="1:2", rotation=90
        )


def test_rtsp_over_udp_is_read_and_a_wrong_password_or_path_is_told_apart(tmp_path):
    with mediamtx(tmp_path, "udp") as relay, RtspCamera(relay.port, PICTURE, "udp") as camera:
        assert_shows(camera.url)
        bare = f"rtsp://127.0.0.1:{relay.port}/door"
        assert "refuses the user name" in fault_of(with_login(bare, "wrong")).message
        assert "needs a user name" in fault_of(bare).message
        assert fault_of(camera.url + "s").cause == "wrong_path"


def test_an_own_certificate_is_refused_until_it_is_trusted_and_so_is_any_other(tmp_path):
    certificate = self_signed(tmp_path)
    with (
        mediamtx(tmp_path, certificate=certificate) as relay,
        RtspCamera(relay.port, PICTURE),
        HttpCamera(PICTURE, certificate) as web,
    ):
        for address in (with_login(f"rtsps://localhost:{relay.tls_port}/door"), web.url + "/mjpeg"):
            for options in ({}, {"fingerprint": "ab" * 32}):
                fault = fault_of(address, **options)
                shown = fault.fingerprint.replace(":", "").lower()
                assert (fault.cause, shown) == ("certificate", fingerprint_of(certificate))
            assert_shows(address, fingerprint=fault.fingerprint)
        assert_shows(address, trust=Trust(certificate))
        assert_shows(address, trust=Trust(verify=False))


class Serving(Http):
    def __init__(self, body):
        self.body = body
        super().__init__()

    def answer(self, handler):
        handler.send_response(200)
        handler.end_headers()
        handler.wfile.write(self.body.encode())


def test_no_source_leads_to_a_file_or_to_another_address(tmp_path):
    (clip := tmp_path / "clip.ts").write_bytes(filmed([PICTURE] * 4, "mpegts"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        segments = "".join(f"#EXTINF:1,\n{to}\n" for to in (f"http://127.0.0.1:{port}/a.ts", clip))
        for text in (
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n{segments}#EXT-X-ENDLIST\n",
            f"ffconcat version 1.0\nfile '{clip}'\n",
            "<html>Log in</html>",
        ):
            with Serving(text) as server:
                assert fault_of(server.url + "/index.m3u8").cause == "not_video"
        with Receiver(302, f"http://localhost:{port}/") as server:
            assert "another host" in fault_of(with_login(server.url)).message
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("scheme", ["rtsp", "http"])
def test_a_closed_port_is_explained(scheme):
    assert "Check the port" in fault_of(f"{scheme}://127.0.0.1:{free_port()}/a").message


@pytest.mark.parametrize(
    "text",
    [
        "",
        "/etc/passwd",
        "file:///etc/passwd",
        "/dev/../etc/x",
        "concat:a|b",
        "rtsp://",
        "http://a:x",
    ],
)
def test_only_a_camera_is_a_source(text):
    with pytest.raises(InvalidInputError):
        Source.parse(text)


@pytest.mark.parametrize(
    ("text", "name", "host"),
    [
        ("rtsp://admin:p@ss@door.local:554/a?b=c", "door.local", "door.local"),
        ("RTSP://admin:pa/ss#1@door/a", "door", "door"),
        ("rtsp://admin:P@ss#word@10.0.0.1/s", "10.0.0.1", "10.0.0.1"),
        ("rtsp://admin:2024/pass@10.0.0.1/s", "10.0.0.1", "10.0.0.1"),
        ("http://door:81/flv?password=p@ss.x", "camera", "door"),
        ("rtsp://admin:pass@10.0.0.1/a@b.c", "camera", "10.0.0.1"),
        ("http://door/video?user=a&password=p@ss", "camera", "door"),
        ("rtsp://door/user=admin_password=secret_channel=1", "door", "door"),
        ("http://[::1]:81/password", "[::1]", "::1"),
    ],
)
def test_no_part_of_a_password_is_ever_shown(text, name, host):
    source = Source.parse(text)
    assert (source.default_name.partition("-")[0], source.host_and_port[0]) == (name, host)
    assert "ss" not in repr(source) + source.shown


def test_two_streams_of_one_recorder_are_two_cameras():
    assert len({Source.parse(f"rtsp://nvr/live?channel={n}").default_name for n in (1, 2)}) == 2
