"""Text files that name some of a data set's people: a group, doubles, or pairs of relatives."""

import csv
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from facekeep.errors import InvalidInputError
from facekeep.imports.sources.folders import read_file
from facekeep.imports.sources.sheets import decode
from facekeep.names import name_key


def listed(file: Path, people: Collection[str]) -> set[str]:
    """The keys of those people whom it names."""
    if named := {key for line in _lines(file, people) for key in line}:
        return named
    raise InvalidInputError(f"{file.name} names nobody in this set. Give one name a line.")


def related(file: Path | None, people: Collection[str]) -> list[list[str]]:
    """Pairs of keys. Without a file, KinFaceW's: `_1` is a parent, and `_2` their child."""
    if file:
        pairs = [line for line in _lines(file, people) if len(set(line)) == len(line) == 2]
    else:
        parents = (key for key in people if re.fullmatch(r"[fm][ds]_\d+_1", key))
        pairs = [[key, f"{key[:-1]}2"] for key in parents if f"{key[:-1]}2" in people]
    if not pairs:
        raise InvalidInputError(
            "No relatives are known in this set. Give --relatives FILE, with two names a line."
        )
    return pairs


def _lines(file: Path, people: Collection[str]) -> Iterator[list[str]]:
    """The people on each line, however it parts them. Headings and other cells are passed over."""
    text, _ = decode(read_file(file), file.name)
    known = set(people)
    for line in text.splitlines():
        rows = (next(csv.reader([line], delimiter=d, skipinitialspace=True), []) for d in ",;\t ")
        readings = [[key for key in map(name_key, row) if key in known] for row in ([line], *rows)]
        yield readings[0] or max(readings[1:4], key=len) or readings[4]
