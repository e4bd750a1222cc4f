"""Options and output that the commands share."""

import codecs
import json
import re
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table
from typer import Option

from facekeep.access.callers import OPERATOR
from facekeep.database.engine import Database
from facekeep.database.opening import NoDatabaseError, open_database
from facekeep.enrolment import people
from facekeep.errors import BusyError, DatabaseUnavailableError, FacekeepError, NotReadyError
from facekeep.events import pictures, sighting_log
from facekeep.gallery.scope import Scope
from facekeep.imports.sources.layouts import known_encoding
from facekeep.maintenance import purge
from facekeep.settings import load_settings
from facekeep.tasks.jobs import Job

if TYPE_CHECKING:
    from facekeep.recognition.service import Service

T = TypeVar("T")
FAULTS_FOUND = 3  # exit status: the command ran, but not all was well
GalleryName = Annotated[str, Option("--gallery", "-g", help="The gallery's name.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]


def _known_encoding(name: str | None) -> str | None:
    try:
        return known_encoding(name)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from error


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
        help="Of a zip's names or a CSV that is not UTF-8, such as cp866.",
    ),
]


@contextmanager
def database(*, create: bool = False) -> Iterator[Database]:
    with open_database(load_settings(), create=create) as opened, _kept_up(opened):
        yield opened


@contextmanager
def scope(gallery: str, *, create: bool = False) -> Iterator[Scope]:
    """Without `create`, the database and the gallery must be there."""
    with database(create=create) as opened:
        yield _scope(opened, gallery, create)


@contextmanager
def serving(
    gallery: str, *, create: bool = False, trial: bool = False
) -> Iterator[tuple["Service", Scope]]:
    """As `scope`, with the backends too. A `trial` needs neither, and makes neither."""
    from facekeep.recognition.service import open_service

    settings = load_settings()
    with ExitStack() as stack:
        try:
            service = stack.enter_context(open_service(settings, create=create and not trial))
        except NoDatabaseError:
            if not trial:
                raise
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            empty = settings.model_copy(update={"data_dir": scratch, "database_url": None})
            service = stack.enter_context(open_service(empty))
        stack.enter_context(_kept_up(service.database))
        yield service, _scope(service.database, gallery, create)


def _scope(opened: Database, gallery: str, create: bool) -> Scope:
    found = Scope(opened, OPERATOR, gallery)
    if not create:
        found.known()
    return found


@contextmanager
def _kept_up(opened: Database) -> Iterator[None]:
    """Does what a service would, since none may be running."""
    if people.any_expired(opened):
        from facekeep.maintenance import erasure
        from facekeep.recognition.service import assemble

        erasure.erase_expired(assemble(load_settings(), opened))
    sighting_log.erase_expired(opened)
    with opened.connect() as connection:
        pictures.expire(connection)
    yield
    with suppress(BusyError, DatabaseUnavailableError):
        purge.purge_if_due(opened, patience=timedelta(0))


def follow(scope: Scope, job: Job, steps: Iterable[Job]) -> Job:
    """Shows a job's progress, and gives its last state."""
    from facekeep.tasks import job_management

    columns, over = (*Progress.get_default_columns(), MofNCompleteColumn()), threading.Event()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        bar = progress.add_task(job.kind, total=job.total)

        def watch() -> None:
            while not over.wait(0.5):
                with suppress(FacekeepError):
                    progress.update(bar, completed=job_management.get(scope, job.id).processed)

        threading.Thread(target=watch, daemon=True).start()
        try:
            return deque(chain([job], steps), maxlen=1).pop()
        finally:
            over.set()


def as_options(text: str) -> str:
    """A message that names fields of the API, in the words of the command line."""
    return re.sub(r"`([a-z_]+)`", lambda field: f"--{field[1].replace('_', '-')}", text)


def when_ready(service: "Service", scope: Scope, call: Callable[[], T]) -> T:
    """Builds a large gallery's templates first, where `call` needs them."""
    from facekeep import background
    from facekeep.tasks import job_management

    while True:
        try:
            return call()
        except NotReadyError as error:
            job = job_management.awaited(scope, error)
        follow(scope, job, background.job_runner(service).finish(job))


def shown(name: str, display_name: str | None) -> str:
    return f"{display_name} ({name})" if display_name else name


def as_json(value: object, indent: int | None = None) -> str:
    """For standard output. Where that is not UTF-8, escapes keep every letter."""
    escaped = codecs.lookup(sys.stdout.encoding).name != "utf-8"
    return json.dumps(value, indent=indent, ensure_ascii=escaped, default=str)


def print_json(value: object) -> None:
    print(as_json(value, indent=2))


def print_table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*("" if cell is None else str(cell) for cell in row))
    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 10_000
    console.print(table)


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """A file that only its owner can read, and that takes the place of `file` once it is whole."""
    if not file.parent.is_dir():
        raise FacekeepError(f"There is no folder {file.parent}.")
    with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
        partial = Path(scratch, "partial")
        partial.touch(mode=0o600)
        yield partial
        partial.replace(file)


def confirm(question: str, yes: bool) -> None:
    if not yes:
        typer.confirm(question, abort=True)
