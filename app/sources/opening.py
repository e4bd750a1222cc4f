"""Opens a collection of whichever kind."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from app.errors import InvalidInputError
from app.sources import folders, tables, zips
from app.sources.entries import Entry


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
        yield tables.entries(path, encoding)
