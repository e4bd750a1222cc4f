"""Against a real RTSP server, and an MJPEG stream."""

import threading
from contextlib import closing
from dataclasses import replace

import pytest

from facekeep.cameras.capture import Camera, CameraLostError
from facekeep.cameras.certificates import Trust
from tests.support.client import ok
from tests.support.clips import shot
from tests.support.processes import eventually
from tests.support.receivers import (
    PASSWORD,
    MjpegCamera,
    Receiver,
    RtspCamera,
    mediamtx,
    self_signed,
)
from tests.support.watching import watching


@pytest.fixture
def server(start_server, database_url):
    server = start_server(database_url=database_url, backends="sface")
    server.api.enrol_orl([1, 2])
    ok(server.api.patch("/galleries/default", json={"keep_sightings_days": 1}))
    return server


def test_it_names_people_and_outlasts_a_restart_of_the_rtsp_server(server, tmp_path):
    relay = mediamtx(tmp_path)
    with (
        Receiver() as receiver,
        RtspCamera(relay.port, shot()) as camera,
        watching(server, camera.url, tmp_path, "--camera", "door") as printed,
    ):
        ok(server.api.post("/webhooks", json={"url": receiver.url}), 201)
        eventually(lambda: "No picture from door" in printed())
        with relay:
            eventually(lambda: "Watching door" in printed())
            camera.picture = shot((1, 100))
            eventually(lambda: "  s1\n" in printed())
        camera.picture = shot((5, 300))
        eventually(lambda: printed().rfind("No picture") > printed().rfind("Watching"))
        with relay:
            eventually(lambda: "  unknown\n" in printed() and len(receiver.requests) > 1)
        assert printed().count("  s1\n") == printed().count("  unknown\n") == 1
    assert receiver.events == [("person.seen", "s1"), ("unknown.seen", None)]
    seen = [(one["person"], one["camera"]) for one in server.api.read("/sightings")["items"]]
    assert seen == [(None, "door"), ("s1", "door")]


def test_it_follows_mjpeg_and_stops_for_a_wrong_key(server, facekeep, tmp_path):
    with MjpegCamera(shot()) as camera:
        source = camera.url.replace("//", f"//cam:{PASSWORD}@") + f"/video?password={PASSWORD}"
        with watching(server, source, tmp_path, "--json") as printed:
            eventually(lambda: ", at 480×240" in printed())
            camera.picture = shot((2, 100))
            eventually(lambda: '"person": "s2"' in printed())
        wrong = facekeep("watch", source, "--url", server.url, "--key", "x", status=1)
    assert "revoked" in wrong


def test_a_cameras_own_certificate_is_refused_with_the_remedy_until_it_is_trusted(tmp_path):
    def width(trust):
        camera = replace(Camera.at(peer.url), trust=trust)
        with closing(camera.frames(0.1, threading.Event())) as frames:
            return next(frames)[1].width

    with MjpegCamera(shot(), certificate := self_signed(tmp_path)) as peer:
        with pytest.raises(CameraLostError, match=r"self.signed.*--ca-file.*--insecure"):
            width(Trust())
        assert width(Trust(certificate)) == width(Trust(verify=False)) == 480


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("rtsp://admin:p@ss@door.local:554/a?b=c", "door.local"),
        ("RTSP://admin:pa/ss#1@door/a", "camera"),
        ("http://door/video?user=a&password=p@ss", "camera"),
        ("http://[::1]:81/password", "[::1]"),
        ("0", "webcam"),
    ],
)
def test_no_part_of_a_password_is_in_a_cameras_name(source, name):
    assert Camera.at(source).name.partition("-")[0] == name
    assert "ss" not in repr(Camera.at(source))


def test_two_streams_of_one_recorder_are_two_cameras():
    assert len({Camera.at(f"rtsp://nvr/live?channel={number}").name for number in (1, 2)}) == 2
