"""The options that several commands share."""

import re
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option, confirm, prompt

from facekeep.imports.sources.layouts import known_encoding
from facekeep.names import BackendName
from facekeep.vision.inputs import SELECTOR

FAULTS_FOUND = 3  # exit status: the command ran, but not all was well


def _known_encoding(name: str | None) -> str | None:
    try:
        return known_encoding(name)
    except ValueError as error:
        raise BadParameter(str(error)) from error


def _selector(value: str | None) -> str | None:
    if value and not re.fullmatch(SELECTOR, value):
        raise BadParameter("must be largest, center, or a point such as 120,80")
    return value


def moment(text: str) -> datetime:
    """In UTC, unless it says otherwise."""
    try:
        given = datetime.fromisoformat(text)
    except ValueError as error:
        raise BadParameter("a time must look like 2031-06-30 or 2031-06-30T08:00+02:00") from error
    return given.replace(tzinfo=given.tzinfo or UTC)


def ending_in(*suffixes: str) -> Callable[[Path | None], Path | None]:
    """Refuses a file whose name promises another format. It may have no suffix at all."""

    def check(file: Path | None) -> Path | None:
        if file and file.suffix.lower() not in ("", *suffixes):
            raise BadParameter(f"it writes only {' or '.join(suffixes)} files, not {file.suffix}")
        return file

    return check


AsJson = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]
Force = Annotated[bool, Option("--force", help="Enrol poor and doubtful faces too, with warnings.")]
Liveness = Annotated[bool, Option("--liveness", help="Also tell a live face from a picture.")]
Backend = Annotated[BackendName | None, Option(help="Default: the gallery's own.")]
Limit = Annotated[int | None, Option(min=1, help="At most so many.")]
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
JPEG = ending_in(".jpg", ".jpeg")


def given(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def ask_first(question: str, yes: bool) -> None:
    if not yes:
        confirm(question, abort=True)


def secret_address(text: str) -> str:
    """One that is given as - is asked for, and so stays out of ps and the shell's history."""
    if text == "-":
        return (
            prompt("Its address", hide_input=True)
            if sys.stdin.isatty()
            else sys.stdin.readline().strip()
        )
    return text


def as_options(text: str) -> str:
    """A message that names fields of the API, in the words of the command line."""
    return re.sub(r"`([a-z_]+)`", lambda field: f"--{field[1].replace('_', '-')}", text)
