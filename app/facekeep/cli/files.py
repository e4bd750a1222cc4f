"""The photos and clips that a command was given, and progress through them."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from facekeep.errors import FacekeepError, InvalidInputError
from facekeep.imports.sources import folders
from facekeep.names import printable


class BadFileError(FacekeepError):
    code = "bad_file"


def gather(sources: Iterable[Path], wanted: Callable[[str], bool]) -> list[Path]:
    """A file that is named always counts. In a folder, only those of the `wanted` kind do."""
    found: list[Path] = []
    for source in sources:
        inside = folders.files_in(source) if source.is_dir() else None
        found += [source] if inside is None else [source / path for path in inside if wanted(path)]
    if not found:
        raise InvalidInputError("There are no photos in that.")
    return list(dict.fromkeys(found))


def read(path: Path) -> bytes:
    try:
        return folders.read_file(path)
    except FacekeepError as error:
        raise BadFileError(str(error)) from error


def label(path: Path) -> str:
    return printable(str(path))


def complain(path: Path, reason: str) -> None:
    print(f"Skipped {label(path)}: {reason}", file=sys.stderr)


@contextmanager
def progress(files: Sequence[Path]) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each number of files done."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # Results may go to a file, and must not be drawn above the bar then.
    with Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        disable=len(files) < 2 or not console.is_terminal,
    ) as bar:
        task = bar.add_task("Looking", total=len(files))
        yield lambda done: bar.advance(task, done)
