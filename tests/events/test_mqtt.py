"""Against mosquitto. The rules for topics are from Home Assistant's MQTT and MQTT Event pages."""

import re

import pytest

from facekeep.errors import SetupError
from facekeep.events import mqtt, outbox
from tests.support.client import ok
from tests.support.photos import orl
from tests.support.processes import eventually
from tests.support.receivers import Subscriber, mosquitto

DISCOVERY = re.compile(r"homeassistant/(event|sensor)/([a-zA-Z0-9_-]+)/config")


def test_a_camera_is_discovered_and_its_visits_outlast_the_broker(
    start_server, database_url, tmp_path
):
    broker = mosquitto(tmp_path)
    with broker, Subscriber(broker.port) as home:
        url = f"mqtt://user:hunter2@127.0.0.1:{broker.port}"
        server = start_server(database_url=database_url, backends="sface", mqtt_url=url)
        server.api.enrol("Zoë", orl(1), gallery="my.home")
        for photo in (3, 7):
            server.api.identify(orl(1, photo), camera="Tür/#1 +", gallery="my.home")
        [(topic, event)] = eventually(lambda: home.under("facekeep/"))
        with Subscriber(broker.port) as restarted:
            eventually(lambda: len(restarted.messages) == 2)
        assert restarted.messages == home.under("homeassistant/")[:2]  # and no name is retained
    configs = {DISCOVERY.fullmatch(at).groups(): config for at, config in restarted.messages}
    for (_, object_id), config in configs.items():
        assert (config["unique_id"], config["state_topic"]) == (object_id, topic)
        assert (config["device"]["name"], len(config["device"]["identifiers"])) == ("Tür/#1 +", 1)
    [types] = (config["event_types"] for (kind, _), config in configs.items() if kind == "event")
    assert (event["event_type"], event["person"]) == (types[0], "Zoë")

    server.api.identify(orl(5), camera="Tür/#1 +", gallery="my.home")
    with broker, Subscriber(broker.port) as home:
        [(_, event)] = eventually(lambda: home.under("facekeep/"))
        assert (event["event_type"], len(home.under("homeassistant/"))) == (types[1], 2)
    assert "hunter2" not in server.log.read_text()


@pytest.mark.parametrize("url", ["localhost", "http://x", "mqtt://user:hunter/2@host"])
def test_a_wrong_address_is_explained_without_its_password(new_api, url):
    with pytest.raises(SetupError, match="FACEKEEP_MQTT_URL must look like") as caught:
        new_api(mqtt_url=url)
    assert "hunter" not in str(caught.value)


def test_what_a_stalled_broker_has_not_taken_is_not_sent_after_an_erasure(
    new_api, tmp_path, monkeypatch
):
    monkeypatch.setattr(mqtt, "ACK_SECONDS", 0.5)
    server = mosquitto(tmp_path)
    api = new_api(mqtt_url=f"mqtt://127.0.0.1:{server.port}")
    api.enrol_orl([1, 2])
    broker, database = api.recorder.broker, api.service.database

    def tell_of(person):
        api.identify(orl(person), camera="door")
        with database.transaction() as connection:
            return outbox.claim(connection, None)

    with server, Subscriber(server.port) as home:
        broker.start()
        delivery = tell_of(1)
        eventually(lambda: home.messages)
        server.freeze()
        assert broker.send(delivery) == "The broker did not answer."
    ok(api.delete("/people/s1"), 204)
    with server, Subscriber(server.port) as home:
        delivery = tell_of(2)
        eventually(lambda: not broker.send(delivery))
        eventually(lambda: any(event["person"] == "s2" for _, event in home.under("facekeep/")))
        broker.stop()
    assert [event["person"] for _, event in home.under("facekeep/")] == ["s2"]
