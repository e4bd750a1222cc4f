"""Tables, JSON, progress bars and files, as every command writes them."""

import codecs
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import zip_longest
from pathlib import Path
from typing import Any

from rich.cells import cell_len

from facekeep.errors import FacekeepError

Answer = dict[str, Any]  # as the API gives it
Column = str | Callable[[Answer], object]  # a field, or what makes a cell of the whole answer
GAP = "   "


def shown(name: str, display_name: str | None) -> str:
    return f"{display_name} ({name})" if display_name else name


def who(answer: Answer) -> str | None:
    return answer["person"] and shown(answer["person"], answer["display_name"])


def in_utc(moment: str | None) -> str | None:
    return moment and f"{datetime.fromisoformat(moment).astimezone(UTC):%Y-%m-%d %H:%M:%S}"


def tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def as_json(value: object, indent: int | None = None) -> str:
    """For standard output. Where that is not UTF-8, escapes keep every letter."""
    escaped = codecs.lookup(sys.stdout.encoding).name != "utf-8"
    return json.dumps(value, indent=indent, ensure_ascii=escaped, default=str)


def print_json(value: object) -> None:
    print(as_json(value, indent=2))


def print_list(items: Iterable[Answer], columns: Mapping[str, Column], json: bool) -> None:
    """`columns` is by heading."""
    if json:
        print_json(list(items))
        return
    rows = ([c(one) if callable(c) else one[c] for c in columns.values()] for one in items)
    print_table(columns, rows)


def print_table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """A cell may have several lines. Rich's own tables take a second for every thousand rows."""
    table = [
        list(line)
        for row in (headings, *rows)
        for line in zip_longest(*(_cell(value).split("\n") for value in row), fillvalue="")
    ]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * width for width in widths])
    for row in table:
        padded = (c + " " * (width - cell_len(c)) for c, width in zip(row, widths, strict=True))
        print(GAP.join(padded).rstrip())


def _cell(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return "" if value is None else str(value)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with the number that are done so far. Only a terminal shows it."""
    if total < 2 or not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # Results may go to a file, and must not be drawn above the bar then.
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.update(task, completed=done)


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """A file that only its owner can read, and that takes the place of `file` once it is whole."""
    if file.exists() and not file.is_file():  # a pipe or a device
        yield file
        return
    if not file.parent.is_dir():
        raise FacekeepError(f"There is no folder {file.parent}.")
    with tempfile.TemporaryDirectory(dir=(file := file.resolve()).parent) as scratch:
        partial = Path(scratch, "partial")
        partial.touch(mode=0o600)
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(file)
