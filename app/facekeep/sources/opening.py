"""Opens a collection of whichever kind."""

import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from facekeep.errors import InvalidInputError
from facekeep.sources import csvs, folders, zips
from facekeep.sources.entries import Entry, looks_like_photo


@contextmanager
def open_collection(path: Path, encoding: str | None = None) -> Iterator[list[Entry]]:
    if path.is_dir():
        yield folders.entries(path)
    elif path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InvalidInputError(f"{path.name} is a workbook. Save it as CSV.")
    elif path.suffix.lower() == ".zip" or zipfile.is_zipfile(path):
        with path.open("rb") as file:
            yield zips.entries(file)
    else:
        yield csvs.entries(path, encoding)


@contextmanager
def open_all(
    paths: Sequence[Path], person: str | None, encoding: str | None
) -> Iterator[list[Entry]]:
    """With `person`, a path may also be one photo, and every photo is theirs."""
    with ExitStack() as stack:
        entries = []
        for path in paths:
            if path.is_file() and person is not None and path.suffix.lower() != ".zip":
                entries.append(Entry(str(path), person, partial(folders.read_file, path)))
            elif path.is_file() and looks_like_photo(path.name):
                raise InvalidInputError(f"Say whom {path.name} shows, with --person.")
            else:
                entries += stack.enter_context(open_collection(path, encoding))
        yield entries if person is None else [replace(entry, person=person) for entry in entries]
