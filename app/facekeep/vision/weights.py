"""The makers' weight files: found in a folder, or downloaded and checked."""

import hashlib
import logging
import tempfile
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pooch
from filelock import FileLock

from facekeep.errors import SetupError

RETRY_PAUSES = (1, 4)  # seconds before each further round of the addresses
FAILURES = (OSError, EOFError, zipfile.BadZipFile)


@dataclass(frozen=True)
class WeightsFile:
    name: str
    url: str
    sha256: str  # of the unpacked file
    fallbacks: tuple[str, ...] = ()  # other addresses; the checksum decides what is the right file

    @classmethod
    def on_hugging_face(cls, repository: str, revision: str, name: str, sha256: str) -> Self:
        pinned, latest = (
            f"https://huggingface.co/{repository}/resolve/{at}/{name}" for at in (revision, "main")
        )
        return cls(name, pinned, sha256, (latest,))

    @property
    def urls(self) -> tuple[str, ...]:
        return self.url, *self.fallbacks

    @property
    def unpacker(self) -> Any:
        if self.url.endswith(".zip"):
            return pooch.Unzip()
        return pooch.Decompress() if self.url.endswith(".bz2") else None


def own_file(setting: str, value: str, usual: str) -> Path | None:
    """The file that a setting names instead of the usual weights, if it does."""
    if value == usual:
        return None
    if not (path := Path(value).expanduser()).is_file():
        raise SetupError(f"{setting} must be {usual} or a file; {path} is neither.")
    return path


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def obtain(weights: WeightsFile, folder: Path) -> Path:
    """The checked file in `folder`, downloaded if it is not there."""
    path = folder / weights.name
    if not path.exists():
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / f".{weights.sha256[:12]}.lock"):
                if not path.exists():
                    _download(weights, path)
        except FAILURES as error:
            cause = str(error).partition("\n")[0]
            raise SetupError(
                f"Cannot download {weights.name} ({cause}).\n"
                f"Get it from {' or '.join(weights.urls)}"
                f"{', unpack it' if weights.unpacker else ''}\n"
                f"and save it as {path}\n"
                "Contributors on a closed network can run `make serve-test-weights`."
            ) from error
    elif sha256_of(path) != weights.sha256:
        raise SetupError(f"{path} has a wrong checksum. Delete it, or get it from {weights.url}")
    return path


def _download(weights: WeightsFile, path: Path) -> None:
    """Tries each address in turn, and then again those that have not plainly refused."""
    failures: dict[str, Exception] = {}
    for pause in (0, *RETRY_PAUSES):
        if urls := [url for url in weights.urls if not _is_refusal(failures.get(url))]:
            time.sleep(pause)
        for url in urls:
            try:
                return _fetch(url, weights, path)
            except FAILURES as error:
                failures[url] = error
    raise failures[weights.urls[-1]]


def _is_refusal(error: Exception | None) -> bool:
    return getattr(getattr(error, "response", None), "status_code", None) in (401, 403, 404, 410)


def _fetch(url: str, weights: WeightsFile, path: Path) -> None:
    pooch.get_logger().setLevel(logging.WARNING)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        fetched = pooch.retrieve(
            url,
            known_hash=None,  # the pinned one is of the unpacked file
            fname=url.rpartition("/")[2],
            path=scratch,
            processor=weights.unpacker,
            progressbar=True,
        )
        files = map(Path, fetched if isinstance(fetched, list) else [fetched])
        if not (right := next((f for f in files if sha256_of(f) == weights.sha256), None)):
            raise OSError("what arrived has a wrong checksum")
        right.replace(path)
