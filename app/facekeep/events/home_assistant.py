"""The topics and messages by which Home Assistant discovers a camera, and hears its events."""

import hashlib
import re
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from facekeep.events.deliveries import Delivery
from facekeep.events.event_types import OUTCOMES

EVENT_TYPES = {kind: kind.replace(".", "_") for kind in OUTCOMES}
# Not "unknown", which Home Assistant keeps for a sensor that has no state.
VISITOR = "{{ value_json.display_name or value_json.person or 'Unknown visitor' }}"


ONLINE, OFFLINE = "online", "offline"
ENTITIES = ("event", "sensor", "image")


@dataclass(frozen=True)
class Device:
    prefix: str
    gallery: str
    name: str  # the camera's, or else the key's

    @property
    def root(self) -> str:
        """Of its topics."""
        return f"{self.prefix}/{self.gallery}/{_slug(self.name)}"

    def discovery(self, discovery_prefix: str, *, has_health: bool) -> dict[str, dict[str, Any]]:
        """By topic. Only a camera that the service runs has a health of its own."""
        own, visits = _identifier(self.root), {"state_topic": f"{self.root}/event"}
        healths = [status_topic(self.prefix), *[f"{self.root}/availability"] * has_health]
        shared = {
            "qos": 1,
            "availability": [{"topic": topic} for topic in healths],
            "availability_mode": "all",
            "device": {"identifiers": [own], "name": self.name, "manufacturer": "Facekeep"},
            "origin": {"name": "Facekeep", "sw_version": version("facekeep")},
            "icon": "mdi:face-recognition",
        }
        entities: dict[str, dict[str, Any]] = {
            "event": visits | {"name": "Visit", "event_types": [*EVENT_TYPES.values()]},
            "sensor": visits
            | {"name": "Last visitor", "value_template": VISITOR, "force_update": True},
            "image": {"name": "Last picture", "image_topic": f"{self.root}/picture"},
        }
        return {
            topic: shared | entities[kind] | {"unique_id": f"{own}_{kind}"}
            for kind, topic in config_topics(discovery_prefix, self.root).items()
        }


def status_topic(prefix: str) -> str:
    return f"{prefix}/status"


def config_topics(discovery_prefix: str, root: str) -> dict[str, str]:
    own = _identifier(root)
    return {kind: f"{discovery_prefix}/{kind}/{own}_{kind}/config" for kind in ENTITIES}


def device_of(prefix: str, delivery: Delivery) -> Device:
    data = delivery.data
    return Device(prefix, data["gallery"], data["camera"] or data["key_label"] or data["key"])


def message(delivery: Delivery) -> dict[str, Any]:
    return {"event_type": EVENT_TYPES[delivery.type], "at": delivery.at.isoformat()} | delivery.data


def _identifier(root: str) -> str:
    """Home Assistant keeps a device's history and automations under it, so it must never change."""
    prefix, gallery, _ = root.split("/")
    return f"{prefix}_{_slug(gallery)}_{_digest(f'{root}/event')}"


def _slug(text: str) -> str:
    """Safe in a topic, and different for different texts."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", text)
    return plain if plain == text else f"{plain}-{_digest(text)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
