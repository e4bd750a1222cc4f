"""A CSV of path and person, as spreadsheets save it."""

import csv
import io
import logging
from functools import partial
from pathlib import Path

from bs4 import UnicodeDammit

from facekeep.errors import InvalidInputError
from facekeep.sources.entries import Entry, looks_like_photo
from facekeep.sources.folders import read_file

# Earlier words win where a table has several.
PATH_HEADINGS = ("path", "filepath", "imagepath", "photopath", "file", "filename", "photo", "image")
PERSON_HEADINGS = ("person", "personname", "fullname", "name", "subject", "label")
HEADER_WITHIN = 20  # rows
log = logging.getLogger(__name__)
Rows = list[list[str]]


def entries(table: Path, encoding: str | None = None) -> list[Entry]:
    """Paths count from the table's own folder."""
    decoded = UnicodeDammit(read_file(table), user_encodings=[encoding or "utf-8", "windows-1252"])
    if not encoding and not str(decoded.original_encoding or "utf").startswith("utf"):
        log.warning(
            "Reading %s as %s. If it is not, use --encoding.", table.name, decoded.original_encoding
        )
    text = decoded.unicode_markup or ""
    readings = [_parse(text, delimiter) for delimiter in ",;\t|"]
    for find in (_by_header, _by_content):
        for rows in readings:
            if layout := find(rows):
                start, *columns = layout
                return _entries(table, rows, start, *columns)
    raise InvalidInputError(f"{table.name} needs a header row with the columns path and person.")


def _parse(text: str, delimiter: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        return [[cell.strip() for cell in row] for row in reader]
    except csv.Error as error:
        raise InvalidInputError(f"Line {reader.line_num} is not CSV: {error}.") from error


def _by_header(rows: Rows) -> tuple[int, int, int] | None:
    for number, row in enumerate(rows[:HEADER_WITHIN]):
        words = ["".join(filter(str.isalpha, cell.lower())) for cell in row]
        paths = [words.index(word) for word in PATH_HEADINGS if word in words]
        people = [words.index(word) for word in PERSON_HEADINGS if word in words]
        if paths and people:
            return number + 1, paths[0], people[0]
    return None


def _by_content(rows: Rows) -> tuple[int, int, int] | None:
    """Without a known header, two columns are clear if one of them holds photos' names."""
    for number, row in enumerate(rows[:HEADER_WITHIN]):
        filled = [column for column, cell in enumerate(row) if cell]
        paths = [column for column in filled if looks_like_photo(row[column])]
        if len(filled) == 2 and len(paths) == 1:
            return number, paths[0], sum(filled) - paths[0]
    return None


def _entries(table: Path, rows: Rows, start: int, path_at: int, person_at: int) -> list[Entry]:
    headed = bool(_by_header(rows))
    width, found = len(rows[start - headed]), []
    for number, row in enumerate(rows[start:], start + 1):
        if any(row[width:]):
            raise InvalidInputError(
                f"Row {number} of {table.name} has more cells than the header. "
                "Put quotes around a name or path that holds the separator."
            )
        path, person = ([*row, *[""] * width][column] for column in (path_at, person_at))
        if (path or person) and not (headed and row == rows[start - 1]):
            file = table.parent / path.replace("\\", "/").replace("\0", "")
            found.append(Entry(path or f"row {number}", person, partial(read_file, file)))
    return found
