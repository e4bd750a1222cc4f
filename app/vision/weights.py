"""The makers' weight files: found in a folder, or downloaded and checked."""

import bz2
import hashlib
import sys
from dataclasses import dataclass
from pathlib import Path

import httpx
from filelock import FileLock
from rich.console import Console
from rich.progress import DownloadColumn, Progress

from app.errors import SetupError


@dataclass(frozen=True)
class WeightsFile:
    name: str
    url: str
    sha256: str  # of the unpacked file


VGGFACE2 = WeightsFile(
    "20180402-114759-vggface2.pt",
    "https://github.com/timesler/facenet-pytorch/releases/download/v2.2.9/"
    "20180402-114759-vggface2.pt",
    "281cebca8662831adb987a874bdcb36e73f5b1c6dc5ee5878f305e985625d99b",
)
LANDMARKS = WeightsFile(
    "shape_predictor_68_face_landmarks.dat",
    "https://dlib.net/files/shape_predictor_68_face_landmarks.dat.bz2",
    "fbdc2cb80eb9aa7a758672cbfdda32ba6300efe9b6e6c7a299ff7e736b11b92f",
)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def obtain(weights: WeightsFile, folder: Path) -> Path:
    """The checked file in `folder`, downloaded if it is not there."""
    path = folder / weights.name
    if not path.exists():
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / ".download.lock"):
                if not path.exists():
                    _download(weights, path)
        except (httpx.HTTPError, OSError, EOFError) as error:
            unpack = ", unpack it" if weights.url.endswith(".bz2") else ""
            raise SetupError(
                f"Cannot download {weights.name} ({str(error).partition(chr(10))[0]}).\n"
                f"Get it from {weights.url}{unpack}\nand save it as {path}"
            ) from error
    elif sha256_of(path) != weights.sha256:
        raise SetupError(f"{path} has a wrong checksum. Delete it, or get it from {weights.url}")
    return path


def _download(weights: WeightsFile, path: Path) -> None:
    partial = path.with_suffix(".part")
    unpack = bz2.BZ2Decompressor().decompress if weights.url.endswith(".bz2") else bytes
    columns = (*Progress.get_default_columns(), DownloadColumn())
    try:
        with (
            httpx.stream("GET", weights.url, follow_redirects=True, timeout=20) as response,
            partial.open("wb") as file,
        ):
            response.raise_for_status()
            with Progress(*columns, console=Console(file=sys.stderr)) as progress:
                size = int(response.headers.get("content-length", 0)) or None
                bar = progress.add_task(weights.name, total=size)
                for chunk in response.iter_bytes():
                    file.write(unpack(chunk))
                    progress.advance(bar, len(chunk))
        if sha256_of(partial) != weights.sha256:
            raise OSError("what arrived has a wrong checksum")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
