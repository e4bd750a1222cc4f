"""A CSV or a workbook as rows of text, however a spreadsheet saved it."""

import csv
import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time
from itertools import islice
from pathlib import PurePosixPath

from facekeep.errors import InvalidInputError, TooLargeError
from facekeep.imports.sources.entries import Entry

SUFFIXES = (".csv", ".tsv", ".xlsx")
OTHER_WORKBOOKS = (".xls", ".ods", ".numbers")
MAX_ROWS, MAX_COLUMNS, MAX_UNPACKED_BYTES = 200_000, 200, 200 * 2**20

Rows = list[list[str]]


@dataclass(frozen=True)
class Sheet:
    rows: Rows
    notes: tuple[str, ...] = ()


def sheets(table: Entry, encoding: str | None) -> list[Sheet]:
    """A workbook's sheets; or a CSV, once for each separator that it may have."""
    name = PurePosixPath(table.path).name
    if name.lower().endswith(OTHER_WORKBOOKS):
        raise InvalidInputError(
            f"{name} is not a workbook that can be read. Save it as xlsx or CSV."
        )
    if name.lower().endswith(".xlsx"):
        return [Sheet(_bounded(rows, name)) for rows in _workbook(table.read(), name)]
    text, guessed = decode(table.read(), name, encoding)
    note = "The table was read as windows-1252. If names look wrong, save it as UTF-8."
    note += " Or give `encoding`."
    parsed = (_csv(text, delimiter, name) for delimiter in ",;\t|")
    return [Sheet(_bounded(rows, name), (note,) if guessed else ()) for rows in parsed]


def decode(data: bytes, name: str, encoding: str | None = None) -> tuple[str, bool]:
    """A text file's content, and whether it was taken for Windows-1252."""
    for codec in (json.detect_encoding(data), encoding or "windows-1252"):  # Unicode comes first
        with suppress(UnicodeError):
            return data.decode(codec), not encoding and codec == "windows-1252"
    raise InvalidInputError(f"{name} is not in UTF-8 or {codec}. Save it as UTF-8.")


def _bounded(rows: Iterator[list[str]], name: str) -> Rows:
    if len(taken := list(islice(rows, MAX_ROWS + 1))) > MAX_ROWS:
        raise TooLargeError(f"{name} has over {MAX_ROWS:,} rows. Split it.")
    return taken


def _csv(text: str, delimiter: str, name: str) -> Iterator[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from ([cell.replace("\0", "").strip() for cell in row] for row in reader)
    except csv.Error as error:
        raise InvalidInputError(f"Line {reader.line_num} of {name} is not CSV: {error}.") from error


def _workbook(data: bytes, name: str) -> Iterator[Iterator[list[str]]]:
    import openpyxl

    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
            raise TooLargeError(f"{name} unpacks to over {MAX_UNPACKED_BYTES // 2**20} MiB.")
        for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True):
            sheet.reset_dimensions()  # many programs write them wrongly
            rows = islice(sheet.iter_rows(), MAX_ROWS + 1)
            yield iter(
                [[_text(c.value, c.number_format) for c in row[:MAX_COLUMNS]] for row in rows]
            )
    except (zipfile.BadZipFile, OSError, LookupError, ValueError, TypeError, SyntaxError) as error:
        raise InvalidInputError(f"{name} is damaged, or has a password.") from error


def _text(value: object, number_format: str | None) -> str:
    """As the spreadsheet shows it, where that matters to a number or a name."""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool) and float(value).is_integer():
        zeros = number_format if set(number_format or "") == {"0"} else ""
        return str(int(value)).zfill(len(zeros or ""))
    return "" if value is None else str(value).strip()
