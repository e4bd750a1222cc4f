"""A connection to the MQTT broker, which mends itself."""

import json
import logging
import math
import ssl
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from facekeep.errors import SetupError
from facekeep.events import home_assistant
from facekeep.events.deliveries import Delivery, Failure
from facekeep.events.home_assistant import OFFLINE, ONLINE, Device
from facekeep.settings import Settings

if TYPE_CHECKING:
    from paho.mqtt.client import Client, MQTTMessage, MQTTMessageInfo

PORTS = {"mqtt": 1883, "mqtts": 8883}
MOST_DEVICES = 200  # that are announced: any key may make up cameras' names
SETTLING_SECONDS = 1  # for Home Assistant to subscribe to a new device
ACK_SECONDS, KEEPALIVE_SECONDS = 10, 20
# For so long events wait for Home Assistant's birth message, since it hears none before that:
# after the broker was away, and after Home Assistant has said that it stops.
AFTER_OUTAGE_SECONDS, AFTER_GOODBYE_SECONDS = 30, 120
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
        self._cameras: dict[Device, bool] = {}  # that the service runs, and whether each works
        self._retained: set[str] = set()  # the roots of cameras whose health the broker holds
        self._state, self._was_away, self._held_until = "", False, math.inf
        self._status = home_assistant.status_topic(settings.mqtt_prefix)
        self.changed = threading.Event()  # `set_cameras` may have something to put right
        self._address, self._host, self._port = parts, parts.hostname, port
        self._client = self._new_client()

    def _new_client(self) -> "Client":
        from paho.mqtt.client import Client  # only where there is a broker
        from paho.mqtt.enums import CallbackAPIVersion

        client, address = Client(CallbackAPIVersion.VERSION2), self._address
        if address.username:
            client.username_pw_set(unquote(address.username), unquote(address.password or ""))
        if address.scheme == "mqtts":
            client.tls_set()
        client.on_connect, client.on_message = self._connected, self._heard
        client.on_connect_fail = client.on_disconnect = self._lost
        client.will_set(self._status, OFFLINE, qos=1, retain=True)
        client.reconnect_delay_set(1, 2)  # to be back before Home Assistant, and hear its birth
        client.connect_async(self._host, self._port, KEEPALIVE_SECONDS)
        return client

    @property
    def ready(self) -> bool:
        """Whether an event that is sent now would be heard."""
        return self._client.is_connected() and time.monotonic() >= self._held_until

    def start(self) -> None:
        self._client.loop_start()

    def stop(self) -> None:
        self._client.on_message = self._client.on_disconnect = None
        with suppress(RuntimeError, ValueError):
            self._publish(self._status, OFFLINE, retain=True).wait_for_publish(1)
        self._client.disconnect()

    def announce(self, gallery: str, camera: str) -> None:
        self._announce(Device(self._settings.mqtt_prefix, gallery, camera))

    def set_cameras(self, read: Callable[[], Mapping[tuple[str, str], bool]]) -> None:
        """`read` gives those that the service has, by gallery and name, and whether each works.

        It is called last, so that a camera which another replica has just announced is among them.
        """
        retained, before = set(self._retained), self._cameras
        prefix = self._settings.mqtt_prefix
        self._cameras = {Device(prefix, *camera): works for camera, works in read().items()}
        if not self._client.is_connected():
            return
        for device, works in self._cameras.items():
            if before.get(device) != works:
                self._announced.setdefault(device, time.monotonic())
                self._publish_discovery(device)
        gone = retained | {device.root for device in before}
        for root in gone - {device.root for device in self._cameras}:
            self._remove(root)

    def send(self, delivery: Delivery) -> Failure | None:
        """Nothing with a name or a face in it is retained by the broker."""
        device = home_assistant.device_of(self._settings.mqtt_prefix, delivery)
        time.sleep(max(0, self._announce(device) + SETTLING_SECONDS - time.monotonic()))
        if not self.ready:
            return Failure("The broker cannot be reached.")
        with suppress(RuntimeError, ValueError):
            if delivery.picture:
                self._publish(f"{device.root}/picture", delivery.picture)
            sent = self._publish(
                f"{device.root}/event", json.dumps(home_assistant.message(delivery))
            )
            deadline = time.monotonic() + ACK_SECONDS
            while self.ready and not sent.is_published() and time.monotonic() < deadline:
                sent.wait_for_publish(0.1)
            if sent.is_published():
                return None
        # The client would send it again by itself: beside the outbox, and even after an erasure.
        stale, self._client, self._was_away = self._client, self._new_client(), True
        stale.on_disconnect = None
        stale.disconnect()
        stale.loop_stop()
        self.start()
        return Failure("The broker did not answer.")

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
        works, prefix = self._cameras.get(device), self._settings.mqtt_discovery_prefix
        if works is not None:
            self._publish(f"{device.root}/availability", ONLINE if works else OFFLINE, retain=True)
        for topic, config in device.discovery(prefix, has_health=works is not None).items():
            self._publish(topic, json.dumps(config), retain=True)

    def _remove(self, root: str) -> None:
        """An empty message removes an entity, and its last entity takes the device with it."""
        with self._lock:
            self._announced = {d: at for d, at in self._announced.items() if d.root != root}
        configs = home_assistant.config_topics(self._settings.mqtt_discovery_prefix, root)
        for topic in (*configs.values(), f"{root}/availability"):
            self._publish(topic, "", retain=True)
        self._retained.discard(root)

    def _publish(
        self, topic: str, payload: str | bytes, *, retain: bool = False
    ) -> "MQTTMessageInfo":
        return self._client.publish(topic, payload, qos=1, retain=retain)

    def _connected(self, client: "Client", own: Any, flags: Any, reason: Any, more: Any) -> None:
        if reason.is_failure:
            return self._note(f"the MQTT broker refuses the connection: {reason}")
        self._note("connected to the MQTT broker", logging.INFO)
        self._held_until = time.monotonic() + AFTER_OUTAGE_SECONDS * self._was_away
        healths = f"{self._settings.mqtt_prefix}/+/+/availability"
        birth = home_assistant.status_topic(self._settings.mqtt_discovery_prefix)
        client.subscribe([(topic, 1) for topic in (birth, self._status, healths)])
        self._publish(self._status, ONLINE, retain=True)
        for device in list(self._announced | self._cameras):  # a broker may forget them
            self._publish_discovery(device)
        return self.changed.set()

    def _heard(self, client: "Client", own: Any, message: "MQTTMessage") -> None:
        said = message.payload.decode(errors="replace")
        if message.topic == self._status:
            if said == OFFLINE and not message.retain:  # another replica has gone
                self._publish(self._status, ONLINE, retain=True)
        elif message.topic.endswith("/availability"):
            if said:
                self._retained.add(message.topic.rpartition("/")[0])
                self.changed.set()
        elif said in (ONLINE, OFFLINE) and not message.retain:  # a retained one is old news
            wait = SETTLING_SECONDS if said == ONLINE else AFTER_GOODBYE_SECONDS
            self._held_until = time.monotonic() + wait

    def _lost(self, *_: Any) -> None:
        """paho tells why only by calling this while it handles the exception."""
        self._was_away, self._held_until = True, math.inf
        if isinstance(error := sys.exception(), ssl.SSLCertVerificationError):
            self._note(
                f"the MQTT broker's certificate is not trusted ({error.verify_message}). "
                "Name its issuer's certificate in SSL_CERT_FILE"
            )
        elif isinstance(error, ssl.SSLError):
            self._note("no encrypted connection can be made to the MQTT broker")
        elif error:
            self._note("the MQTT broker cannot be reached")

    def _note(self, state: str, level: int = logging.WARNING) -> None:
        if state != self._state:
            log.log(level, state)
        self._state = state
