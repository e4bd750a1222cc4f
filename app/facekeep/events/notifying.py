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
NO_ATTACHMENTS = (400, 413, 415)
TITLE = "Facekeep"


def checked_url(url: str) -> str:
    if not storable(url := url.strip()) or (service := _service(url)) is None:
        raise InvalidInputError(
            "Apprise cannot use that address. It looks like ntfys://host/topic, "
            "tgram://token/chat or mailtos://user:password@host. Apprise's manual lists all kinds."
        )
    if len(service) > 1:  # Apprise does not say which failed, so all would get each retry
        raise InvalidInputError("That address has several recipients. Add one notifier for each.")
    return url


def shown(url: str) -> str:
    """Any other part may be a token. Even a topic's name lets anyone read its messages."""
    return f"{url.partition(':')[0]}://…"


def send(url: str, delivery: Delivery) -> Failure | None:
    """An alert matters more than its picture, and a plain ntfy server takes none."""
    text = messages.sentence(delivery)
    log = _notify(url, text, delivery.picture)
    if log is not None and delivery.picture and _status(log) in NO_ATTACHMENTS:
        log = _notify(url, f"{text} (the picture was refused)", None)
    return None if log is None else _failure(log)


def _notify(url: str, text: str, jpeg: bytes | None) -> str | None:
    """If it fails, Apprise's log, which alone says why."""
    from apprise import Apprise
    from apprise.attachment.memory import AttachMemory

    notifier = Apprise(asset=_asset())
    if (service := _service(url)) is None or not notifier.add(service):
        return ""
    takes = jpeg and service.attachment_support
    picture = AttachMemory(jpeg, "visit.jpg", "image/jpeg") if takes else None
    with notifier.notify(
        text, TITLE, body_format="text", attach=picture, timeout=SECONDS
    ) as result:
        return None if result else " ".join(entry.message for entry in result.logs())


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


def _status(log: str) -> int | None:
    status = re.search(r"error=(\d{3})", log)
    return int(status[1]) if status else None


def _failure(log: str) -> Failure:
    if status := _status(log):
        return Failure(f"The service refused the message, with status {status}.")
    if re.search("connection error", log, re.IGNORECASE):
        return Failure("The service cannot be reached, or refuses the login or its certificate.")
    return Failure("The message could not be sent. Check the address and its tokens.")
