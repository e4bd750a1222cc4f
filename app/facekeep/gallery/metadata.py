"""What may be stored about a person beside their faces."""

import json
import math
from typing import Any

from facekeep.errors import InvalidInputError

MAX_BYTES = 16_384
MAX_DEPTH = 16

Metadata = dict[str, Any]


def checked(metadata: Metadata) -> Metadata:
    _check_value(metadata)
    if len(json.dumps(metadata, ensure_ascii=False).encode()) > MAX_BYTES:
        raise InvalidInputError(f"`metadata` is over {MAX_BYTES} bytes as JSON.")
    return metadata


def merged(metadata: Metadata, fields: Metadata) -> Metadata:
    """With these fields set, or removed where they are null."""
    gone = {key for key, value in fields.items() if value is None}
    return {key: value for key, value in (metadata | fields).items() if key not in gone}


def _check_value(value: Any, depth: int = 0) -> None:
    if depth > MAX_DEPTH:
        raise InvalidInputError(f"`metadata` is nested more than {MAX_DEPTH} deep.")
    if isinstance(value, dict | list):
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_value(part, depth + 1)
    elif isinstance(value, str):
        if any(character == "\0" or "\ud800" <= character <= "\udfff" for character in value):
            raise InvalidInputError("`metadata` has a NUL or a broken letter.")
    elif isinstance(value, float) and not math.isfinite(value):
        raise InvalidInputError("`metadata` has a number that is not finite.")
