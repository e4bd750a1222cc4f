"""A connection to the MQTT broker, which mends itself."""

import json
import logging
import threading
import time
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

from paho.mqtt.client import Client, MQTTMessageInfo
from paho.mqtt.enums import CallbackAPIVersion

from facekeep.errors import SetupError
from facekeep.events import home_assistant
from facekeep.events.home_assistant import Device
from facekeep.events.outbox import Delivery
from facekeep.settings import Settings

PORTS = {"mqtt": 1883, "mqtts": 8883}
MOST_DEVICES = 200  # that are announced: any key may make up cameras' names
SETTLING_SECONDS = 1  # for Home Assistant to subscribe to a new device
ACK_SECONDS = 10
log = logging.getLogger(__name__)


class Broker:
    def __init__(self, url: str, settings: Settings) -> None:
        try:
            parts = urlsplit(url)
            port = parts.port or PORTS[parts.scheme]
            if not (parts.hostname and parts.scheme in PORTS) or parts.path.strip("/"):
                raise ValueError("not a broker")
        except (ValueError, KeyError):
            raise SetupError(
                "FACEKEEP_MQTT_URL must look like mqtt://user:password@host:1883, or mqtts://… "
                "for TLS, with any special character in the password percent-encoded."
            ) from None
        self._settings, self._lock = settings, threading.Lock()
        self._announced: dict[Device, float] = {}  # and when
        self._state = ""
        self._address, self._host, self._port = parts, parts.hostname, port
        self._client = self._new_client()

    def _new_client(self) -> Client:
        client, address = Client(CallbackAPIVersion.VERSION2), self._address
        if address.username:
            client.username_pw_set(unquote(address.username), unquote(address.password or ""))
        if address.scheme == "mqtts":
            client.tls_set()
        client.on_connect = self._connected
        client.on_connect_fail = lambda *_: self._note("the MQTT broker cannot be reached")
        client.reconnect_delay_set(1, 10)
        client.connect_async(self._host, self._port)
        return client

    def start(self) -> None:
        self._client.loop_start()

    def stop(self) -> None:
        self._client.disconnect()

    def announce(self, gallery: str, camera: str) -> None:
        self._announce(Device(self._settings.mqtt_prefix, gallery, camera))

    def send(self, delivery: Delivery) -> str | None:
        """What went wrong. Nothing with a name in it is retained by the broker."""
        if not self._client.is_connected():
            return "The broker cannot be reached."
        device = home_assistant.device_of(self._settings.mqtt_prefix, delivery)
        time.sleep(max(0, self._announce(device) + SETTLING_SECONDS - time.monotonic()))
        with suppress(RuntimeError, ValueError):
            sent = self._publish(device.topic, home_assistant.message(delivery), retain=False)
            sent.wait_for_publish(ACK_SECONDS)
            if sent.is_published():
                return None
        # The client would send it again by itself: beside the outbox, and even after an erasure.
        stale, self._client = self._client, self._new_client()
        stale.disconnect()
        stale.loop_stop()
        self.start()
        return "The broker did not answer."

    def _announce(self, device: Device) -> float:
        """When that was first done."""
        with self._lock:
            new = device not in self._announced and len(self._announced) < MOST_DEVICES
            if new:
                self._announced[device] = time.monotonic()
        if new and self._client.is_connected():
            self._publish_discovery(device)
        return self._announced.get(device, 0)

    def _publish_discovery(self, device: Device) -> None:
        for topic, config in device.discovery(self._settings.mqtt_discovery_prefix).items():
            self._publish(topic, config, retain=True)

    def _publish(self, topic: str, content: dict[str, Any], *, retain: bool) -> MQTTMessageInfo:
        return self._client.publish(topic, json.dumps(content), qos=1, retain=retain)

    def _connected(self, client: Client, own: Any, flags: Any, reason: Any, more: Any) -> None:
        if reason.is_failure:
            return self._note(f"the MQTT broker refuses the connection: {reason}")
        self._note("connected to the MQTT broker", logging.INFO)
        for device in list(self._announced):  # a broker may forget them when it restarts
            self._publish_discovery(device)
        return None

    def _note(self, state: str, level: int = logging.WARNING) -> None:
        if state != self._state:
            log.log(level, state)
        self._state = state
