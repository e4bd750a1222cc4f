"""Encrypts work in progress, so that a caller can hold it without reading it."""

import hashlib
import hmac
import json
import os
from typing import Any, TypeVar

import msgspec
import numpy as np
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

T = TypeVar("T")
FORMAT = 3  # raise when what is sealed changes its shape
NONCE_BYTES = 12


def secret_of(admin_key: str) -> bytes:
    """Slow on purpose, or what is sealed would help to guess a weak key."""
    return hashlib.scrypt(admin_key.encode(), salt=b"facekeep seals", n=2**14, r=8, p=1)


class Seal:
    def __init__(self, secret: bytes, *purpose: str) -> None:
        """What one seal closes, only one of the same secret and purpose opens."""
        self._cipher = AESGCM(
            hmac.digest(secret, json.dumps([FORMAT, *purpose]).encode(), "sha256")
        )

    def close(self, content: object) -> bytes:
        """Of dataclasses, flat arrays and plain values."""
        nonce, plain = os.urandom(NONCE_BYTES), msgspec.msgpack.encode(content, enc_hook=_encoded)
        return nonce + self._cipher.encrypt(nonce, plain, None)

    def open(self, sealed: bytes, kind: type[T]) -> T | None:
        """None if it is damaged, or was closed by another seal."""
        try:
            plain = self._cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], None)
            return msgspec.msgpack.decode(plain, type=kind, dec_hook=_decoded)
        except (InvalidTag, ValueError, msgspec.DecodeError):
            return None


def _encoded(value: np.ndarray | np.generic) -> object:
    return value.item() if isinstance(value, np.generic) else (value.dtype.str, value.tobytes())


def _decoded(_: type, array: Any) -> np.ndarray:
    dtype, data = array
    return np.frombuffer(data, dtype)
