"""Turns Python values into a request's query and body."""

import json
import os
from collections.abc import Mapping
from datetime import date, datetime
from pathlib import Path
from typing import IO, Any

from urllib3 import encode_multipart_formdata

from facekeep.client.errors import ApiError

File = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]
Fields = Mapping[str, Any]
MAX_BYTES = 256 * 2**20  # no route takes more


def read(file: File) -> bytes:
    """A path's or an open file's content. An open file is read from where it stands."""
    if isinstance(file, bytes | bytearray | memoryview):
        return bytes(file)
    if isinstance(file, str | os.PathLike):
        _check_size(Path(file).stat().st_size)
        return Path(file).read_bytes()
    if not isinstance(getattr(file, "read", lambda _: None)(0), bytes):
        raise TypeError('Give a path, the bytes of a file, or a file that is opened with "rb".')
    return file.read()


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise ApiError(f"The file is over {MAX_BYTES // 2**20} MiB.", "too_large")


def as_pairs(fields: Fields) -> list[tuple[str, Any]]:
    """For a query or a form. None is left out, and a list repeats its name."""
    return [
        (name, ("file", one) if isinstance(one, bytes) else _as_text(one))
        for name, value in fields.items()
        for one in (value if isinstance(value, list) else [value])
        if one is not None
    ]


def encoded(fields: Fields) -> tuple[bytes, str]:
    """The body and its type: a form if a field holds a file, and otherwise JSON."""
    values = (one for v in fields.values() for one in (v if isinstance(v, list) else [v]))
    if any(isinstance(one, bytes) for one in values):
        return encode_multipart_formdata(as_pairs(fields))
    return json.dumps(fields, default=_plain).encode(), "application/json"


def _as_text(value: object) -> str:
    return json.dumps(value, default=_plain) if isinstance(value, bool | dict) else _plain(value)


def _plain(value: object) -> str:
    if isinstance(value, datetime) and value.tzinfo is None:
        value = value.astimezone()  # local time, as everywhere in Python
    return value.isoformat() if isinstance(value, date) else str(value)
