"""Options and output that the commands share."""

import codecs
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from sqlalchemy import Connection
from typer import Option

from app.gallery import galleries
from app.gallery.database import Database
from app.gallery.opening import open_database
from app.settings import load_settings

if TYPE_CHECKING:
    from app.backends.service import Service

ACTOR = "cli"
FAULTS_FOUND = 3  # exit status: the command ran, but not all was well
GalleryName = Annotated[str, Option("--gallery", "-g", help="The gallery's name.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]


def _known_encoding(name: str | None) -> str | None:
    try:
        return name and codecs.lookup(name).name
    except LookupError as error:
        raise typer.BadParameter(f"{name} is not an encoding") from error


Encoding = Annotated[
    str | None,
    Option(
        callback=_known_encoding,
        help="Of a CSV that is not UTF-8, UTF-16 or Windows-1252, such as cp1251.",
    ),
]


@contextmanager
def database() -> Iterator[Database]:
    with open_database(load_settings()) as opened:
        yield opened


@contextmanager
def reading(gallery: str) -> Iterator[tuple[Connection, galleries.Gallery]]:
    with database() as opened, opened.connect() as connection:
        yield connection, galleries.find(connection, gallery)


@contextmanager
def service() -> Iterator["Service"]:
    from app.backends.service import open_service

    with open_service(load_settings()) as opened:
        yield opened


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False, default=str))


def print_table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row))
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 10_000
    console.print(table)


def confirm(question: str, yes: bool) -> None:
    if not yes:
        typer.confirm(question, abort=True)
