"""Against a real RTSP server, and an MJPEG stream."""

import pytest

from tests.support.cameras import PASSWORD, HttpCamera, RtspCamera, mediamtx
from tests.support.client import ok
from tests.support.clips import shot
from tests.support.processes import eventually
from tests.support.receivers import Receiver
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
    with HttpCamera(shot()) as camera:
        source = camera.url.replace("//", f"//cam:{PASSWORD}@") + f"/mjpeg?password={PASSWORD}"
        with watching(server, source, tmp_path, "--json") as printed:
            eventually(lambda: ", at 480×240" in printed())
            camera.picture = shot((2, 100))
            eventually(lambda: '"person": "s2"' in printed())
        wrong = facekeep("watch", source, "--url", server.url, "--key", "x", status=1)
    assert "revoked" in wrong
