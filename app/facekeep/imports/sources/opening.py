"""Opens a collection of whichever kind, and lists the ways to read it."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from facekeep.errors import InvalidInputError, UnclearLayoutError
from facekeep.imports.sources import folders, paths, rosters, sheets, zips
from facekeep.imports.sources.entries import Collection, Entry, looks_like_photo
from facekeep.imports.sources.layouts import Hints, Layout


@contextmanager
def open_collection(
    path: Path, encoding: str | None, *, photo: bool = False
) -> Iterator[Collection]:
    """With `photo`, a file that is no zip is taken for one, whatever it is called."""
    suffix = path.suffix.lower()
    workbook = suffix in (*sheets.SUFFIXES, *sheets.OTHER_WORKBOOKS)
    if path.is_dir():
        yield folders.of_folder(path)
    elif suffix == ".zip" or (not (photo or workbook) and zipfile.is_zipfile(path)):
        with path.open("rb") as file:
            yield zips.of_zip(file, encoding)
    elif photo:
        yield Collection([Entry(str(path), "", partial(folders.read_file, path))])
    elif looks_like_photo(path.name):
        raise InvalidInputError(f"Say whom {path.name} shows, with --person.")
    else:
        yield folders.of_table(path)


def layouts(collection: Collection, hints: Hints) -> list[Layout]:
    """The likeliest first. A table of photos leaves no doubt."""
    if not collection.files:
        raise InvalidInputError("There are no files to enrol.")
    by_path = hints.layout not in (None, "table") or hints.depth is not None
    if by_path and (hints.about_a_table or collection.beside):
        raise InvalidInputError("A table cannot go with `depth`, or with another `layout`.")
    if not by_path and (table := rosters.layout(collection, hints)):
        return [table]
    if found := paths.layouts(collection, hints):
        return found
    raise UnclearLayoutError(
        "Read that way, the files name nobody."
        if by_path
        else "Nothing says whom the photos show. Put each person's into a folder with their name, "
        "name the files after them, or add a table of path and person."
    )
