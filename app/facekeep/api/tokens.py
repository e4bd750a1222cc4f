"""Encrypted tokens, in which a caller holds work in progress without being able to read it."""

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
FORMAT = 4  # raise when a token's content changes its shape
NONCE_BYTES = 12


def token_secret(admin_key: str) -> bytes:
    """Slow on purpose, or a token would help to guess a weak key."""
    return hashlib.scrypt(admin_key.encode(), salt=b"facekeep seals", n=2**14, r=8, p=1)


class TokenCipher:
    def __init__(self, secret: bytes, *purpose: str) -> None:
        """Only a cipher of the same secret and purpose can decrypt its tokens."""
        self._cipher = AESGCM(
            hmac.digest(secret, json.dumps([FORMAT, *purpose]).encode(), "sha256")
        )

    def encrypt(self, content: object) -> bytes:
        """Of dataclasses, arrays and plain values."""
        nonce, plain = os.urandom(NONCE_BYTES), msgspec.msgpack.encode(content, enc_hook=_encoded)
        return nonce + self._cipher.encrypt(nonce, plain, None)

    def decrypt(self, token: bytes, kind: type[T]) -> T | None:
        """None if it is damaged, or was made by another cipher."""
        try:
            plain = self._cipher.decrypt(token[:NONCE_BYTES], token[NONCE_BYTES:], None)
            return msgspec.msgpack.decode(plain, type=kind, dec_hook=_decoded)
        except (InvalidTag, ValueError, msgspec.DecodeError):
            return None


def _encoded(value: np.ndarray | np.generic) -> object:
    return (
        value.item()
        if isinstance(value, np.generic)
        else (value.dtype.str, value.shape, value.tobytes())
    )


def _decoded(_: type, array: Any) -> np.ndarray:
    dtype, shape, data = array
    return np.frombuffer(data, dtype).reshape(shape)
