"""A folder that arrives file by file, each with its path, as a browser sends it."""

from collections.abc import Sequence
from functools import partial

from facekeep.errors import InvalidInputError
from facekeep.imports.sources.entries import Entry, with_slashes
from facekeep.vision.inputs import check_size


def files(paths: Sequence[str], contents: Sequence[bytes]) -> list[Entry]:
    if len(paths) != len(contents):
        raise InvalidInputError("Send one `path` for each `file`, in the same order.")
    return [
        Entry(with_slashes(path), "", partial(_checked, content))
        for path, content in zip(paths, contents, strict=True)
    ]


def _checked(content: bytes) -> bytes:
    check_size(len(content))
    return content
