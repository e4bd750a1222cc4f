"""Opens the recogniser that a command's options ask for: this machine's, or a remote service."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from typer import BadParameter, Option

from facekeep.cli.recogniser import Recogniser
from facekeep.names import DEFAULT_GALLERY
from facekeep.settings import BackendName

# Errors with these codes are about one file, and the others may still be asked about.
ABOUT_THE_FILE = {"bad_image", "bad_video", "too_large", "too_many_faces", "no_face", "bad_file"}

Url = Annotated[
    str | None,
    Option(envvar="FACEKEEP_URL", help="Ask the service at this address, not the database here."),
]
Key = Annotated[str | None, Option(envvar="FACEKEEP_KEY", help="A key for that service.")]
Gallery = Annotated[
    str | None, Option("--gallery", "-g", help="Default: default, or the key's only gallery.")
]
Backend = Annotated[BackendName | None, Option(help="Default: the gallery's own.")]


@contextmanager
def recogniser(
    url: str | None,
    key: str | None,
    gallery: str | None,
    backend: str | None,
    *,
    trial: bool = False,
) -> Iterator[Recogniser]:
    """With `trial`, no database here reads as an empty one."""
    if url:
        from facekeep.cli.remote import connect

        with connect(url, key, gallery, backend) as remote:
            yield remote
        return
    if key:
        raise BadParameter("--key needs --url")
    from facekeep.cli import common
    from facekeep.cli.local import Local

    with common.serving(gallery or DEFAULT_GALLERY, trial=trial) as (service, scope):
        yield Local(service, scope, backend)
