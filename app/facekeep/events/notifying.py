"""Sends one message through Apprise, which is large and so is loaded only when it is needed."""

import logging
import re
from typing import TYPE_CHECKING, Any

from facekeep.errors import InvalidInputError
from facekeep.events import messages
from facekeep.events.deliveries import Delivery, Failure
from facekeep.names import storable

if TYPE_CHECKING:
    from apprise import AppriseAsset, NotifyBase

SECONDS = 30
TITLE = "Facekeep"


def checked_url(url: str) -> str:
    if not (storable(url := url.strip()) and _service(url)):
        raise InvalidInputError(
            "Apprise cannot use that address. It looks like ntfys://host/topic, "
            "tgram://token/chat or mailtos://user:password@host. Apprise's manual lists all kinds."
        )
    return url


def shown(url: str) -> str:
    """Any other part may be a token. Even a topic's name lets anyone read its messages."""
    return f"{url.partition(':')[0]}://…"


def send(url: str, delivery: Delivery) -> Failure | None:
    from apprise import Apprise
    from apprise.attachment.memory import AttachMemory

    notifier = Apprise(asset=_asset())
    if not ((service := _service(url)) and notifier.add(service)):
        return Failure("Apprise can no longer use its address.")
    picture = None
    if delivery.picture and service.attachment_support:
        picture = AttachMemory(delivery.picture, "visit.jpg", "image/jpeg")
    text = messages.sentence(delivery)
    with notifier.notify(
        text, TITLE, body_format="text", attach=picture, timeout=SECONDS
    ) as result:
        return None if result else _failure(" ".join(entry.message for entry in result.logs()))


def _service(url: str) -> "NotifyBase | None":
    from apprise import Apprise, logger

    logger.propagate = False  # its lines quote addresses and tokens
    logger.setLevel(logging.WARNING)
    try:
        return Apprise.instantiate(url, asset=_asset())
    except (ValueError, TypeError):
        return None


def _asset() -> "AppriseAsset":
    """Without Apprise's own icons, which a phone would fetch from elsewhere."""
    from apprise import AppriseAsset

    icons: dict[str, Any] = dict.fromkeys(
        ["image_url_mask", "image_url_logo", "image_path_mask"], ""
    )
    return AppriseAsset(app_id=TITLE, app_desc=TITLE, app_url="", interpret_emojis=False, **icons)


def _failure(log: str) -> Failure:
    """Apprise says why only in its log."""
    if status := re.search(r"error=(\d{3})", log):
        return Failure(f"The service refused the message, with status {status[1]}.")
    if re.search("connection error", log, re.IGNORECASE):
        return Failure("The service cannot be reached, or refuses the login or its certificate.")
    return Failure("The message could not be sent. Check the address and its tokens.")
