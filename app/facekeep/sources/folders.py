"""A folder with a folder for each person."""

import os
from functools import partial
from pathlib import Path

from facekeep.errors import InvalidInputError, NotFoundError
from facekeep.sources.entries import Entry, is_clutter, people_of
from facekeep.vision.decoding import check_size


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


def entries(root: Path) -> list[Entry]:
    paths = files_in(root)
    return [
        Entry(path, person, partial(read_file, root / path))
        for path, person in zip(paths, people_of(paths), strict=True)
    ]
