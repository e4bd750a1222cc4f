"""Against mosquitto. The rules for topics are from Home Assistant's MQTT and MQTT Event pages."""

import re
import time

import httpx
import pytest

from facekeep.errors import SetupError
from facekeep.events import deliveries, mqtt
from tests.support.cameras import HttpCamera
from tests.support.client import ok
from tests.support.clips import shot
from tests.support.photos import orl
from tests.support.processes import eventually
from tests.support.receivers import Http, Subscriber, mosquitto, self_signed

DISCOVERY = re.compile(r"homeassistant/(event|sensor|image)/([a-zA-Z0-9_-]+)/config")


def test_a_camera_is_discovered_and_its_visits_wait_for_home_assistant_after_an_outage(
    start_server, database_url, tmp_path
):
    broker = mosquitto(tmp_path)
    with broker, Subscriber(broker.port) as home:
        url = f"mqtt://user:hunter2@127.0.0.1:{broker.port}"
        server = start_server(database_url=database_url, backends="sface", mqtt_url=url)
        server.api.enrol("Zoë", orl(1), gallery="my.home")
        ok(server.api.patch("/galleries/my.home", json={"event_pictures": True}))
        for photo in (3, 7):
            server.api.identify(orl(1, photo), camera="Tür/#1 +", gallery="my.home")
        [(topic, event)] = eventually(lambda: home.under("facekeep/", "/event"))
        with Subscriber(broker.port) as restarted:
            eventually(lambda: len(restarted.messages) == 4)
        assert restarted.under("facekeep/") == [("facekeep/status", b"online")]  # and no name
    configs = {DISCOVERY.fullmatch(at)[1]: config for at, config in restarted.under("home")}
    assert (
        configs["event"]["unique_id"] == "facekeep_my_home-5b3fc5a6_72b8abbe_event"
    )  # it may never change
    assert configs["event"]["state_topic"] == configs["sensor"]["state_topic"] == topic
    assert {config["device"]["name"] for config in configs.values()} == {"Tür/#1 +"}
    assert home.last(configs["image"]["image_topic"]) == httpx.get(event["picture_url"]).content
    assert (event["event_type"], event["person"]) == (configs["event"]["event_types"][0], "Zoë")

    server.api.identify(orl(1), camera="gate", gallery="my.home")
    with broker, Subscriber(broker.port) as home:
        eventually(lambda: len(home.under("homeassistant/")) >= 6)
        time.sleep(2)
        assert not home.events
        home.say("online")
        assert eventually(lambda: home.events)[0]["camera"] == "gate"
        server.kill()
        eventually(lambda: home.last("facekeep/status") == b"offline")
    assert "hunter2" not in server.log.read_text()


def test_a_cameras_device_follows_its_health_and_goes_even_if_no_service_saw_it_removed(
    new_api, tmp_path
):
    health = "facekeep/default/door/availability"
    with mosquitto(tmp_path) as broker, Subscriber(broker.port) as home, HttpCamera(shot()) as door:
        first, second = (new_api("sface", mqtt_url=f"mqtt://127.0.0.1:{broker.port}") for _ in "12")
        with first.in_background():
            ok(first.post("/cameras", json={"name": "door", "source": door.url + "/mjpeg"}), 201)
            eventually(lambda: home.last(health) == b"online")
            ok(first.patch("/cameras/door", json={"enabled": False}))
            eventually(lambda: home.last(health) == b"offline")
        eventually(lambda: home.last("facekeep/status") == b"offline")
        configs = dict(home.under("homeassistant/"))
        assert all({"topic": health} in config["availability"] for config in configs.values())
        ok(first.delete("/cameras/door"), 204)
        with second.in_background():
            eventually(lambda: all(home.last(topic) == b"" for topic in (health, *configs)))


def test_events_go_out_in_the_end_without_home_assistant(new_api, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(mqtt, "AFTER_OUTAGE_SECONDS", 3)
    broker = mosquitto(tmp_path)
    api = new_api("sface", mqtt_url=f"mqtt://127.0.0.1:{broker.port}")
    api.enrol_orl([1])
    with api.in_background():
        eventually(lambda: "cannot be reached" in caplog.text)
        api.identify(orl(1, 3))
        with broker, Subscriber(broker.port) as home:
            assert eventually(lambda: home.events)[0]["person"] == "s1"


def test_a_certificate_that_is_not_trusted_is_reported_as_that(new_api, tmp_path, caplog):
    with Http(self_signed(tmp_path)) as peer:
        api = new_api(mqtt_url=peer.url.replace("https", "mqtts"))
        with api.recorder.connected():
            eventually(lambda: "certificate is not trusted" in caplog.text)
    assert "cannot be reached" not in caplog.text


@pytest.mark.parametrize("url", ["localhost", "http://x", "mqtt://user:hunter/2@host"])
def test_a_wrong_address_is_explained_without_its_password(new_api, url):
    with pytest.raises(SetupError, match="FACEKEEP_MQTT_URL must look like") as caught:
        new_api(mqtt_url=url)
    assert "hunter" not in str(caught.value)


def test_what_a_stalled_broker_has_not_taken_is_not_sent_after_an_erasure(
    new_api, tmp_path, monkeypatch
):
    monkeypatch.setattr(mqtt, "ACK_SECONDS", 0.5)
    monkeypatch.setattr(mqtt, "AFTER_OUTAGE_SECONDS", 0)
    server = mosquitto(tmp_path)
    api = new_api(mqtt_url=f"mqtt://127.0.0.1:{server.port}")
    api.enrol_orl([1, 2])
    broker, database = api.recorder.broker, api.service.database

    def tell_of(person):
        api.identify(orl(person), camera="door")
        with database.transaction() as connection:
            return deliveries.claim(connection, None, 1, "", jpeg=False)[0]

    with server, Subscriber(server.port) as home:
        broker.start()
        delivery = tell_of(1)
        eventually(lambda: home.under("homeassistant/"))
        server.freeze()
        assert broker.send(delivery).message == "The broker did not answer."
    ok(api.delete("/people/s1"), 204)
    with server, Subscriber(server.port) as home:
        delivery = tell_of(2)
        eventually(lambda: not broker.send(delivery))
        eventually(lambda: home.events)
        broker.stop()
    assert [event["person"] for event in home.events] == ["s2"]
