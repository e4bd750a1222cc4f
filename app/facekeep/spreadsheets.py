"""CSV in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable
from datetime import UTC, datetime

BOM = "\ufeff"  # without it, Excel takes a file for the local code page
FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")
# What a spreadsheet would take for a number or a date, and show otherwise: 007, 1e5, 3/4.
NUMERIC = re.compile(r"(?![1-9]\d{0,10}$|0$)\d[\d\s.,:/%eE+-]*$")


def line(cells: Iterable[object]) -> str:
    """Every text is quoted, so that a reader which splits at semicolons finds no cell in it."""
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_guarded, cells))
    return out.getvalue()


def cells(*values: object) -> str:
    """A part of a line."""
    return line(values).removesuffix("\r\n")


def _guarded(cell: object) -> object:
    if isinstance(cell, datetime):
        return cell.astimezone(UTC).isoformat(timespec="seconds")
    risky = isinstance(cell, str) and (FORMULA.match(cell) or NUMERIC.match(cell))
    return f"'{cell}" if risky else cell
