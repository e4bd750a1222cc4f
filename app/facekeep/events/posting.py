"""Sends one webhook, signed as the Standard Webhooks specification asks."""

import asyncio
import base64
import hmac
import json
import ssl
import time
from functools import cache

import httpx

from facekeep.events.outbox import Delivery
from facekeep.events.webhooks import SECRET_PREFIX

SECONDS = 15  # for the whole exchange


def signature(secret: str, message_id: str, timestamp: int, body: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


def send(delivery: Delivery) -> str | None:
    """What went wrong, in words that quote neither the address nor the answer."""
    event = {"type": delivery.type, "timestamp": delivery.at.isoformat(), "data": delivery.data}
    body, message_id, now = json.dumps(event).encode(), f"msg_{delivery.id.hex}", int(time.time())
    headers = {
        "content-type": "application/json",
        "user-agent": "Facekeep",
        "webhook-id": message_id,
        "webhook-timestamp": str(now),
        "webhook-signature": signature(delivery.secret or "", message_id, now, body),
    }
    try:
        status = asyncio.run(_post(delivery.url or "", headers, body))
    except TimeoutError:
        return f"The receiver did not answer within {SECONDS} seconds."
    except httpx.ConnectError as error:
        untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        return "Its certificate is not trusted." if untrusted else "The receiver cannot be reached."
    except (httpx.HTTPError, OSError, UnicodeError):
        return "The connection broke off."
    if httpx.codes.is_redirect(status):
        return f"The receiver answered {status}, and redirects are not followed."
    return None if httpx.codes.is_success(status) else f"The receiver answered {status}."


async def _post(url: str, headers: dict[str, str], body: bytes) -> int:
    """Through no proxy, and without reading the answer, which might never end."""
    async with (
        asyncio.timeout(SECONDS),
        httpx.AsyncClient(verify=_trust(), trust_env=False, timeout=None) as client,
        client.stream("POST", url, headers=headers, content=body) as response,
    ):
        return response.status_code


@cache
def _trust() -> ssl.SSLContext:
    return ssl.create_default_context()
