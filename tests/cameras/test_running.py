"""Cameras that the service runs, with real processes killed under them."""

import signal
import time
from contextlib import suppress
from datetime import UTC, datetime

import psutil
import pytest
from sqlalchemy import text

from facekeep.database.embedded import EmbeddedPostgres
from tests.support.cameras import PASSWORD, HttpCamera, RtspCamera, mediamtx, with_login
from tests.support.client import ok, problem
from tests.support.clips import pacing, shot
from tests.support.oracle import dump
from tests.support.processes import eventually, kill_postgres
from tests.support.receivers import Receiver


def add(api, source, name="door", **more):
    return ok(api.post("/cameras", json={"name": name, "source": source} | more), 201)


def wait_for(api, *statuses, name="door"):
    def reached():
        camera = api.get(f"/cameras/{name}").json()
        return camera.get("status") in statuses and camera

    return eventually(reached)


def working(api, name="door"):
    return wait_for(api, "online", "overloaded", name=name)


def decoders(server):
    found = []
    for child in psutil.Process(server.process.pid).children():
        with suppress(psutil.Error):
            found += [child] if "cameras.decoder" in " ".join(child.cmdline()) else []
    return found


def in_view(api):
    return sorted(str(face["person"]) for face in api.read("/cameras/door/picture")["faces"])


def test_one_replica_runs_a_camera_through_every_kind_of_failure(start_server, tmp_path):
    postgres = EmbeddedPostgres(tmp_path / "separate")
    postgres.ensure_running()
    settings = {
        "database_url": postgres.url.render_as_string(),
        "backends": "sface",
        "api_key": "k",
    }
    relay = mediamtx(tmp_path)
    try:
        with relay, RtspCamera(relay.port, shot()) as camera, Receiver() as receiver:
            servers = [start_server(wait=False, **settings) for _ in range(2)]
            api = servers[0].ready().api
            servers[1].ready()
            api.enrol_orl([1, 2, 3, 4])
            ok(api.post("/webhooks", json={"url": receiver.url}), 201)

            def visit(person):
                camera.show(pacing((person, 100 * person - 90)))
                eventually(lambda: ("person.seen", f"s{person}") in receiver.events)
                camera.show(shot())

            add(api, camera.url)
            working(api)
            spare, holder = sorted(servers, key=lambda server: len(decoders(server)))
            [decoder], api = decoders(holder), spare.api
            assert not decoders(spare)
            assert PASSWORD not in str(decoder.cmdline()) + str(decoder.environ())
            visit(1)

            decoder.kill()
            visit(2)

            kill_postgres(tmp_path / "separate")
            problem(api.get("/cameras"), 503, "database_unavailable")
            postgres.ensure_running()
            visit(3)

            spare, holder = sorted(servers, key=lambda server: len(decoders(server)))
            [decoder] = decoders(holder)
            holder.kill()
            visit(4)
            assert not decoder.is_running() or decoder.status() == psutil.STATUS_ZOMBIE
            assert spare.api.read("/cameras/door/picture")["width"] == 480
    finally:
        postgres.release()
    assert sorted(set(receiver.events)) == [("person.seen", f"s{n}") for n in (1, 2, 3, 4)]
    assert PASSWORD not in "".join(server.log.read_text() for server in servers)


@pytest.fixture
def running(new_api):
    api = new_api("sface")
    with api.in_background():
        yield api


def test_a_dead_camera_is_told_of_once_and_a_hung_decoder_is_replaced(running, tmp_path):
    api, relay = running, mediamtx(tmp_path)
    with Receiver() as receiver, RtspCamera(relay.port, shot()) as door, HttpCamera(shot()) as yard:
        ok(api.post("/webhooks", json={"url": receiver.url}), 201)
        before = psutil.Process().children()
        add(api, yard.url + "/mjpeg", "yard")
        working(api, "yard")
        [hung] = set(psutil.Process().children()) - set(before)
        with relay:
            add(api, door.url)
            working(api)
            assert eventually(lambda: working(api)["frame_rate"]) > 1
        hung.send_signal(signal.SIGSTOP)
        assert wait_for(api, "offline")["last_frame_at"]
        assert not receiver.requests
        eventually(lambda: receiver.requests)
        metrics = api.get("/metrics").text
        with relay:
            eventually(lambda: len(receiver.requests) > 1)
            assert working(api)["last_error"] is None
        assert not hung.is_running()
        working(api, "yard")
    told = [(one["type"], one["data"]["camera"], one["data"]["reason"]) for one in receiver.bodies]
    assert told == [("camera.offline", "door", "unreachable"), ("camera.online", "door", None)]
    assert 'facekeep_camera_status{camera="door",gallery="default",status="offline"} 1.0' in metrics
    assert 'facekeep_camera_error{camera="door",cause="unreachable",gallery="default"} 1' in metrics


def test_a_visit_is_logged_at_its_own_time_even_if_the_database_hangs_meanwhile(running, database):
    api = running
    api.enrol_orl([1, 2, 3])
    ok(api.patch("/galleries/default", json={"keep_sightings_days": 1}))
    with HttpCamera(shot()) as camera:
        add(api, camera.url + "/mjpeg")
        assert in_view(api) == []
        with database.transaction() as connection:
            connection.execute(text("LOCK galleries"))
            for picture in (pacing((1, 20)), pacing((2, 300)), shot()):
                camera.show(picture)
                time.sleep(3)
            ended = datetime.now(UTC)
        eventually(lambda: len(api.read("/sightings")["items"]) == 2)
    seen = api.read("/sightings", before=ended.isoformat())["items"]
    assert [one["person"] for one in seen] == ["s2", "s1"]


def test_a_wrong_password_is_told_at_once_and_not_tried_again_even_after_a_restart(new_api):
    api, restarted = new_api("sface"), new_api("sface")
    with HttpCamera(shot(), login="basic") as camera, Receiver() as receiver:
        with api.in_background():
            ok(api.post("/webhooks", json={"url": receiver.url}), 201)
            add(api, with_login(camera.url, "wrong") + "/mjpeg")
            assert wait_for(api, "offline")["cause"] == "login"
            eventually(lambda: receiver.events == [("camera.offline", None)])
        with restarted.in_background():
            add(api, with_login(camera.url) + "/mjpeg", "other")
            working(api, "other")
            assert problem(api.get("/cameras/door/picture"), 422, "no_picture")["cause"] == "login"
            assert camera.refused == 1
            ok(api.patch("/cameras/door", json={"source": with_login(camera.url) + "/mjpeg"}))
            eventually(lambda: len(receiver.events) == 2)


def test_areas_and_the_smallest_face_decide_who_is_logged_and_off_means_off(running):
    api = running
    api.enrol_orl([1, 2, 3])
    ok(api.patch("/galleries/default", json={"keep_sightings_days": 1}))
    watched, ignored = ({"x": x, "y": 0, "width": 1 - x, "height": 1} for x in (0.33, 0.67))
    with HttpCamera(pacing((1, 0), (2, 160), (3, 320))) as camera:
        add(api, camera.url + "/mjpeg", watch_areas=[watched], ignore_areas=[ignored])
        [sighting] = eventually(lambda: api.read("/sightings")["items"])
        assert (sighting["person"], sighting["camera"], in_view(api)) == ("s2", "door", ["s2"])
        changed = ok(api.patch("/cameras/DOOR", json={"min_face": 300}))
        assert (changed["watch_areas"], in_view(api)) == ([watched], [])
        assert ok(api.patch("/cameras/door", json={"enabled": False}))["status"] == "off"
        problem(api.get("/cameras/door/picture"), 409, "conflict")
        eventually(lambda: not camera.streams)
    assert len(api.read("/sightings")["items"]) == 1


def test_a_test_and_a_look_from_a_replica_that_does_not_run_the_camera_store_nothing(api, database):
    api.enrol_orl([1])
    ok(api.patch("/galleries/default", json={"keep_sightings_days": 1, "keep_unknown_faces": True}))
    with HttpCamera(pacing((1, 20), (5, 300))) as camera:
        add(api, camera.url + "/mjpeg")
        before = dump(database)
        tested = ok(api.post("/cameras/test", json={"source": camera.url + "/snapshot"}))
        assert (len(tested["faces"]), in_view(api)) == (2, ["None", "s1"])
        wrong = api.post("/cameras/test", json={"source": with_login(camera.url) + "/x"})
        assert problem(wrong, 422, "no_picture")["cause"] == "wrong_path"
        assert PASSWORD not in wrong.text
        eventually(lambda: not camera.streams)
    after = dump(database)
    assert {name for name in after if after[name] != before[name]} <= {"calibrations"}
