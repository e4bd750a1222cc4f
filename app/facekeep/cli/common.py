"""Options and output that the commands share."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table
from typer import Option

from facekeep.access.callers import OPERATOR
from facekeep.database.engine import Database
from facekeep.database.opening import open_database
from facekeep.errors import NotReadyError
from facekeep.jobs.queue import Job
from facekeep.settings import load_settings
from facekeep.workflows.scope import Scope

if TYPE_CHECKING:
    from facekeep.service import Service

T = TypeVar("T")
FAULTS_FOUND = 3  # exit status: the command ran, but not all was well
GalleryName = Annotated[str, Option("--gallery", "-g", help="The gallery's name.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]


def _known_encoding(name: str | None) -> str | None:
    try:
        return name and codecs.lookup(name).name
    except LookupError as error:
        raise typer.BadParameter(f"{name} is not an encoding") from error


def _selector(value: str | None) -> str | None:
    from facekeep.vision.faces import SELECTOR

    if value and not re.fullmatch(SELECTOR, value):
        raise typer.BadParameter("must be largest, center, or a point such as 120,80")
    return value


Face = Annotated[
    str | None, Option(callback=_selector, help="Which face: largest, center, or a point x,y.")
]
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
def scope(gallery: str) -> Iterator[Scope]:
    with database() as opened:
        yield Scope(opened, OPERATOR, gallery)


@contextmanager
def serving(gallery: str) -> Iterator[tuple["Service", Scope]]:
    """As `scope`, with the backends too."""
    from facekeep.service import open_service

    with open_service(load_settings()) as service:
        yield service, Scope(service.database, OPERATOR, gallery)


def follow(job: Job, steps: Iterable[Job]) -> Job:
    """Shows a job's progress, and gives its last state."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        bar = progress.add_task(job.kind, total=job.total)
        for job in steps:
            progress.update(bar, completed=job.processed)
    return job


def when_ready(service: "Service", scope: Scope, call: Callable[[], T]) -> T:
    """Builds a large gallery's templates first, where `call` needs them."""
    from facekeep.workflows import jobs

    while True:
        try:
            return call()
        except NotReadyError as error:
            job = jobs.awaited(scope, error)
        follow(job, jobs.see_through(service, scope, job))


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
