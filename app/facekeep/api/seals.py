"""Work in progress that the caller holds, so that no replica need keep it.

It is signed, not hidden: it tells its holder only about photos that they sent themselves.
"""

import base64
import hashlib
import hmac
import json
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from facekeep.errors import InvalidInputError
from facekeep.vision.faces import Box
from facekeep.vision.looks import Look
from facekeep.vision.quality import Flaw

FORMAT = 1  # raise when what is sealed changes its shape
SIGNATURE_BYTES = 32


def secret_of(admin_key: str) -> bytes:
    """Slow on purpose, or a signature would help to guess a weak key."""
    return hashlib.scrypt(admin_key.encode(), salt=b"facekeep seals", n=2**14, r=8, p=1)


class Seal:
    def __init__(self, secret: bytes, *purpose: str) -> None:
        """What one seal closes, only one of the same secret and purpose opens."""
        self._key = hmac.digest(secret, json.dumps([FORMAT, *purpose]).encode(), "sha256")

    def close(self, content: Any) -> str:
        body = json.dumps(content, default=_plain, separators=(",", ":")).encode()
        return _text(hmac.digest(self._key, body, "sha256") + body)

    def open(self, sealed: bytes, field: str) -> Any:
        signature, body = sealed[:SIGNATURE_BYTES], sealed[SIGNATURE_BYTES:]
        if not hmac.compare_digest(signature, hmac.digest(self._key, body, "sha256")):
            raise InvalidInputError(
                f"`{field}` is damaged, or was made for another gallery, backend or admin key. "
                "Start again without it.",
                stale=field,
            )
        return json.loads(body, object_hook=_rich)


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray):
        return {"array": _text(value.tobytes()), "type": value.dtype.str}
    if isinstance(value, Look):
        return vars(value) | {"box": asdict(value.box), "crop": None}
    return sorted(value) if isinstance(value, set) else vars(value)


def _rich(fields: dict[str, Any]) -> object:
    if "array" in fields:
        return np.frombuffer(base64.b64decode(fields["array"]), fields["type"])
    if "box" in fields:
        flaws = tuple(map(Flaw, fields["flaws"]))
        return replace(Look(**fields), box=Box(**fields["box"]), flaws=flaws)
    return fields
