"""An event as a sentence, for a person to read on their phone."""

from datetime import UTC, datetime
from typing import Any

from facekeep.events.deliveries import Delivery
from facekeep.events.event_types import CAMERA_OFFLINE, CAMERA_ONLINE, TEST
from facekeep.matching.decision import Outcome, Reason

LATE_MINUTES = 2  # from then on, a message says how old it is


def sentence(delivery: Delivery) -> str:
    data = delivery.data
    minutes = int((datetime.now(UTC) - delivery.at).total_seconds() / 60)
    age = f"{minutes} minutes" if minutes < 120 else f"{minutes // 60} hours"
    verb, when = ("was", f", {age} ago") if minutes >= LATE_MINUTES else ("is", "")
    if delivery.type == TEST:
        return "This is a test. Facekeep's alerts arrive here."
    if delivery.type == CAMERA_OFFLINE:
        return f"The camera {data['camera']} {verb} offline{when}. {data['detail']}"
    if delivery.type == CAMERA_ONLINE:
        return f"The camera {data['camera']} {verb} online again{when}"
    correction = "Correction: " if data["corrects"] else ""
    return f"{correction}{_who(data)} {verb} {_where(data)}{when}"


def _who(data: dict[str, Any]) -> str:
    if data["outcome"] is Outcome.NAMED:
        return f"{data['display_name'] or data['person']}{'' if data['active'] else ' (inactive)'}"
    if data["reason"] == Reason.NOT_LIVE:
        return "A picture of a face"
    if data["outcome"] is Outcome.UNCLEAR:
        return "Someone who cannot be made out"
    return "A known stranger" if data["reason"] == Reason.KNOWN_STRANGER else "Someone unknown"


def _where(data: dict[str, Any]) -> str:
    if not (place := data["camera"] or data["key_label"]):
        return "here"
    return f"at {place}" if place.lower().startswith("the ") else f"at the {place}"
