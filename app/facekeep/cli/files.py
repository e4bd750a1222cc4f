"""The photos and clips that a command was given."""

from collections.abc import Callable, Iterable
from pathlib import Path

from facekeep.cli.output import tell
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
    tell(f"Skipped {label(path)}: {reason}")
