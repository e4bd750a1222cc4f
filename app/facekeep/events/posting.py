"""Sends one webhook, as the Standard Webhooks specification asks."""

import asyncio
import base64
import hmac
import json
import ssl
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import cache

import httpx

from facekeep.events.deliveries import LIFE, Delivery, Failure
from facekeep.events.webhooks import SECRET_PREFIX

SECONDS = 15  # for the whole exchange
OVERLOADED, RESPITE = (429, 502, 504), timedelta(seconds=5)  # the pause, if it names none


def signature(secret: str, message_id: str, timestamp: int, body: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


async def send(url: str, secret: str, delivery: Delivery) -> Failure | None:
    event = {"type": delivery.type, "timestamp": delivery.at.isoformat(), "data": delivery.data}
    body, message_id, now = (
        json.dumps(event).encode(),
        f"msg_{delivery.key[1].hex}",
        int(time.time()),
    )
    headers = {
        "content-type": "application/json",
        "user-agent": "Facekeep",
        "webhook-id": message_id,
        "webhook-timestamp": str(now),
        "webhook-signature": signature(secret, message_id, now, body),
    }
    try:
        response = await _post(url, headers, body)
    except TimeoutError:
        return Failure(f"The receiver did not answer within {SECONDS} seconds.")
    except httpx.ConnectError as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return Failure("Its certificate is not trusted.")
        return Failure("The receiver cannot be reached.")
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError):
        return Failure("The connection broke off.")
    return None if response.is_success else _refusal(response)


async def _post(url: str, headers: dict[str, str], body: bytes) -> httpx.Response:
    """Through no proxy, and without reading the answer, which might never end."""
    async with (
        asyncio.timeout(SECONDS),
        httpx.AsyncClient(verify=_trust(), trust_env=False, timeout=None) as client,
        client.stream("POST", url, headers=headers, content=body) as response,
    ):
        return response


def _refusal(response: httpx.Response) -> Failure:
    status = response.status_code
    if status == httpx.codes.GONE:
        return Failure("The receiver answered 410, so the webhook is switched off.", gone=True)
    if response.is_redirect:
        return Failure(f"The receiver answered {status}, and redirects are not followed.")
    pause = _retry_after(response.headers.get("retry-after", ""))
    if pause is None and status in OVERLOADED:
        pause = RESPITE
    return Failure(f"The receiver answered {status}.", pause)


def _retry_after(text: str) -> timedelta | None:
    """In seconds, or as a date."""
    with suppress(ValueError, OverflowError):
        if text.isdecimal():
            return timedelta(seconds=min(int(text), LIFE.total_seconds()))
        date = parsedate_to_datetime(text)
        pause = date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)
        return max(timedelta(0), min(pause, LIFE))
    return None


@cache
def _trust() -> ssl.SSLContext:
    return ssl.create_default_context()
