"""The makers' weight files: found in a folder, or downloaded and checked."""

import hashlib
import logging
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pooch
from filelock import FileLock

from facekeep.errors import SetupError


@dataclass(frozen=True)
class WeightsFile:
    name: str
    url: str
    sha256: str  # of the unpacked file

    @property
    def packed(self) -> bool:
        return self.url.endswith(".bz2")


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
        except (OSError, EOFError) as error:
            cause = str(error).partition("\n")[0]
            raise SetupError(
                f"Cannot download {weights.name} ({cause}).\n"
                f"Get it from {weights.url}{', unpack it' if weights.packed else ''}\n"
                f"and save it as {path}"
            ) from error
    elif sha256_of(path) != weights.sha256:
        raise SetupError(f"{path} has a wrong checksum. Delete it, or get it from {weights.url}")
    return path


def _download(weights: WeightsFile, path: Path) -> None:
    pooch.get_logger().setLevel(logging.WARNING)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        fetched = pooch.retrieve(
            weights.url,
            known_hash=None,  # the pinned one is of the unpacked file
            fname=weights.url.rpartition("/")[2],
            path=scratch,
            processor=pooch.Decompress() if weights.packed else None,
            progressbar=True,
        )
        if sha256_of(Path(fetched)) != weights.sha256:
            raise OSError("what arrived has a wrong checksum")
        Path(fetched).replace(path)
