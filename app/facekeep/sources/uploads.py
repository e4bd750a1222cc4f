"""A folder that arrives file by file, each with its path, as a browser sends it."""

from collections.abc import Sequence
from functools import partial

from facekeep.errors import InvalidInputError
from facekeep.sources.entries import Entry, is_clutter, people_of
from facekeep.vision.decoding import check_size


def entries(paths: Sequence[str], contents: Sequence[bytes]) -> list[Entry]:
    if len(paths) != len(contents):
        raise InvalidInputError("Send one `path` for each `file`, in the same order.")
    named = zip((path.replace("\\", "/").lstrip("/") for path in paths), contents, strict=True)
    kept = [pair for pair in named if not any(map(is_clutter, pair[0].split("/")))]
    kept.sort(key=lambda pair: pair[0])
    people = people_of([path for path, _ in kept])
    return [
        Entry(path, person, partial(_checked, content))
        for (path, content), person in zip(kept, people, strict=True)
    ]


def _checked(content: bytes) -> bytes:
    check_size(len(content))
    return content
