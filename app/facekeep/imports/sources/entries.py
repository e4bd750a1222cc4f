"""The files of a collection, and whom each is taken to show."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from facekeep.errors import FacekeepError

PHOTO_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".heic", ".heif"),
    *(".tif", ".tiff", ".bmp", ".gif", ".pgm", ".ppm"),
}
CLIP_SUFFIXES = {
    *(".mp4", ".m4v", ".mov", ".3gp", ".3g2", ".webm", ".mkv", ".avi", ".mjpeg", ".mjpg"),
    *(".mts", ".m2ts", ".ts", ".flv", ".mpg", ".mpeg", ".mod", ".vob"),
    *(".wmv", ".asf", ".ogv", ".dav", ".h264", ".h265"),  # not read, but never passed over silently
}
CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "icon\r", "$recycle.bin"}


@dataclass(frozen=True)
class Entry:
    path: str  # as the user knows it
    person: str  # empty where the collection does not say
    read: Callable[[], bytes]  # raises a FacekeepError that says why it cannot
    details: dict[str, Any] = field(default_factory=dict)  # a table's display name and metadata
    stored: int | None = None  # its id, if a job holds it already
    listed: bool = False  # by a table, so its person is to exist even if the photo is of no use
    fault: FacekeepError | None = None  # that is known without reading it


@dataclass(frozen=True)
class Collection:
    files: list[Entry]  # with no people yet
    name: str = ""  # of the folder that they lie in
    # For a table that was given by itself: the photo at a path that counts from it.
    beside: Callable[[str], Entry] | None = None


def unusable(path: str, fault: FacekeepError) -> Entry:
    def read() -> bytes:
        raise fault

    return Entry(path, "", read, fault=fault)


def collection(files: Iterable[Entry], name: str = "") -> Collection:
    kept = (file for file in files if not any(map(is_clutter, file.path.split("/"))))
    return Collection(sorted(kept, key=lambda file: file.path), name)


def with_slashes(path: str) -> str:
    return path.replace("\\", "/").lstrip("/")


def looks_like_photo(path: str) -> bool:
    """A hint about a collection's layout. Whether a file is a photo, its bytes decide."""
    return PurePosixPath(path).suffix.lower() in PHOTO_SUFFIXES


def looks_like_clip(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in CLIP_SUFFIXES


def is_clutter(name: str) -> bool:
    hidden = name.startswith((".", "~$")) and name not in (".", "..")  # ~$ is Excel's lock
    return hidden or name.lower() in CLUTTER
