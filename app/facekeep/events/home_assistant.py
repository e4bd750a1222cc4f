"""The topics and messages by which Home Assistant discovers a camera, and hears its events."""

import hashlib
import re
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from facekeep.events.outbox import Delivery
from facekeep.events.webhooks import SEEN

EVENT_TYPES = {kind: kind.replace(".", "_") for kind in SEEN.values()}
# Not "unknown", which Home Assistant keeps for a sensor that has no state.
VISITOR = "{{ value_json.display_name or value_json.person or 'Unknown visitor' }}"


@dataclass(frozen=True)
class Device:
    prefix: str
    gallery: str
    name: str  # the camera's, or else the key's

    @property
    def topic(self) -> str:
        return f"{self.prefix}/{self.gallery}/{_slug(self.name)}/event"

    def discovery(self, discovery_prefix: str) -> dict[str, dict[str, Any]]:
        """By topic."""
        own = f"{self.prefix}_{_slug(self.gallery)}_{_digest(self.topic)}"
        shared = {
            "state_topic": self.topic,
            "qos": 1,
            "device": {"identifiers": [own], "name": self.name, "manufacturer": "Facekeep"},
            "origin": {"name": "Facekeep", "sw_version": version("facekeep")},
        }
        entities: dict[str, dict[str, Any]] = {
            "event": {"name": "Visit", "event_types": [*EVENT_TYPES.values()]},
            "sensor": {"name": "Last visitor", "value_template": VISITOR, "force_update": True},
        }
        return {
            f"{discovery_prefix}/{kind}/{own}_{kind}/config": shared
            | entity
            | {"unique_id": f"{own}_{kind}", "icon": "mdi:face-recognition"}
            for kind, entity in entities.items()
        }


def device_of(prefix: str, delivery: Delivery) -> Device:
    data = delivery.data
    return Device(prefix, data["gallery"], data["camera"] or data["key_label"] or data["key"])


def message(delivery: Delivery) -> dict[str, Any]:
    return {"event_type": EVENT_TYPES[delivery.type], "at": delivery.at.isoformat()} | delivery.data


def _slug(text: str) -> str:
    """Safe in a topic, and different for different texts."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", text)
    return plain if plain == text else f"{plain}-{_digest(text)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
