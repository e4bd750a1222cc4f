"""Files on disk."""

import os
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from facekeep.errors import InvalidInputError, NotFoundError
from facekeep.imports.sources.entries import (
    Collection,
    Entry,
    collection,
    is_clutter,
    looks_like_photo,
    unusable,
)
from facekeep.names import name_key
from facekeep.vision.inputs import check_size


def read_file(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise NotFoundError("There is no such file.")
        check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InvalidInputError(f"The file cannot be read: {error.strerror}.") from error


def files_in(root: Path) -> list[str]:
    def unreadable(error: OSError) -> None:
        raise InvalidInputError(f"Cannot read {error.filename}: {error.strerror}.")

    paths = []
    for folder, folders, names in os.walk(root, onerror=unreadable, followlinks=True):
        here = Path(folder)
        # A link back to a folder above would never end.
        above = {path.resolve() for path in (here, *here.parents)}
        folders[:] = [f for f in folders if not is_clutter(f) and (here / f).resolve() not in above]
        paths += [(here / n).relative_to(root).as_posix() for n in names if not is_clutter(n)]
    return sorted(paths)


def of_folder(root: Path) -> Collection:
    files = (Entry(path, "", partial(read_file, root / path)) for path in files_in(root))
    return collection(files, root.resolve().name)


def of_table(table: Path) -> Collection:
    @cache
    def photos_in(folder: Path) -> dict[str, list[Path]]:
        """By name and by stem, in any case."""
        found: dict[str, list[Path]] = {}
        with suppress(OSError):
            for file in (file for file in folder.iterdir() if looks_like_photo(file.name)):
                for name in (file.name, file.stem):
                    found.setdefault(name_key(name), []).append(file)
        return found

    def beside(path: str) -> Entry:
        file = table.parent / path
        alike = photos_in(file.parent).get(name_key(file.name), [])
        if not os.path.isfile(file := alike[0] if len(alike) == 1 else file):  # noqa: PTH113
            return unusable(path, NotFoundError("There is no such file."))
        return Entry(path, "", partial(read_file, file))

    return Collection([Entry(table.name, "", partial(read_file, table))], beside=beside)
