"""Opens a clip or a stream in the same way under each release of PyAV."""

from typing import Any, BinaryIO

import av
from av.container import InputContainer

# Before release 19, a title that is not UTF-8 makes the whole file unreadable unless this is set.
LENIENT: dict[str, Any] = (
    {"metadata_errors": "ignore"} if int(av.__version__.partition(".")[0]) < 19 else {}
)


def open_container(
    source: str | BinaryIO,
    options: dict[str, str],
    driver: str | None = None,
    timeout: float | None = None,
) -> InputContainer:
    return av.open(source, "r", driver, options, timeout=timeout, **LENIENT)
