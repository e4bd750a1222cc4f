"""One file of a collection, and whom its place in a tree says it shows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

PHOTO_SUFFIXES = {
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".avif", ".heic", ".heif"),
    *(".tif", ".tiff", ".bmp", ".gif", ".pgm", ".ppm"),
}
CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir", "icon\r", "$recycle.bin"}


@dataclass(frozen=True)
class Entry:
    path: str  # as the user knows it
    person: str  # empty where the collection does not say
    read: Callable[[], bytes]  # raises a FacekeepError that says why it cannot


def looks_like_photo(path: str) -> bool:
    """A hint about a collection's layout. Whether a file is a photo, its bytes decide."""
    return PurePosixPath(path).suffix.lower() in PHOTO_SUFFIXES


def is_clutter(name: str) -> bool:
    return (name.startswith(".") and name not in (".", "..")) or name.lower() in CLUTTER


def people_of(paths: Sequence[str]) -> list[str]:
    """The top folder of each path, below any folders that wrap the whole collection."""
    folders = [PurePosixPath(path).parent.parts for path in paths]
    photos = [
        f for f, path in zip(folders, paths, strict=True) if looks_like_photo(path)
    ] or folders
    wrap: tuple[str, ...] = ()
    while len(tops := {folder[len(wrap)] for folder in photos if len(folder) > len(wrap)}) == 1:
        inner = (*wrap, *tops)
        below = {folder[len(inner)] for folder in photos if len(folder) > len(inner)}
        if len(below) <= photos.count(inner):  # mostly photos, so it is one person's folder
            break
        wrap = inner
    return [f[len(wrap)] if f[: len(wrap)] == wrap and len(f) > len(wrap) else "" for f in folders]
