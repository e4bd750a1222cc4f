"""A webhook's address and secret. `posting`, with its HTTP library, is loaded when one is used."""

import base64
import secrets
from contextlib import suppress

from facekeep.errors import InvalidInputError

SECRET_PREFIX = "whsec_"


def new_secret() -> str:
    return SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def checked_url(url: str) -> str:
    import httpx

    with suppress(httpx.InvalidURL, UnicodeError):
        parsed = httpx.URL(url := url.strip())
        if parsed.scheme in ("http", "https") and parsed.host and 0 < (parsed.port or 1) < 2**16:
            return url
    raise InvalidInputError(
        "The address must look like https://host/path or http://host:port/path."
    )
