"""Where a command's questions about photos go: to this machine's database, or to a service."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Protocol

from typer import BadParameter, Option

from facekeep.names import DEFAULT_GALLERY
from facekeep.settings import BackendName

Answer = dict[str, Any]  # as the API gives it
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


@dataclass(frozen=True)
class Surveyed:
    """Some photos, on their way to being grouped."""

    part: Any
    crops: list[bytes]  # of its faces, in order


class Asker(Protocol):
    at_once: int  # calls that are worth having under way

    def identify(self, photo: bytes, face: str | None) -> Answer: ...

    def track(self, clip: Path) -> Answer: ...

    def survey(self, photos: Sequence[bytes]) -> Surveyed: ...

    def group(self, parts: Sequence[Any]) -> Answer: ...


@contextmanager
def asker(
    url: str | None,
    key: str | None,
    gallery: str | None,
    backend: str | None,
    *,
    trial: bool = False,
) -> Iterator[Asker]:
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
