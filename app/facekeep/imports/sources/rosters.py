"""A table of photos and people, by itself or among a collection's files."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from facekeep.errors import FacekeepError, InvalidInputError, NotFoundError, UnclearLayoutError
from facekeep.imports.sources import columns, sheets
from facekeep.imports.sources.columns import Header
from facekeep.imports.sources.entries import Collection, Entry, looks_like_photo, unusable
from facekeep.imports.sources.layouts import Hints, Layout
from facekeep.imports.sources.sheets import MAX_ROWS, Sheet
from facekeep.imports.sources.stray_lines import FOOTER, StrayLines
from facekeep.names import name_key

STRAY = (
    "The row has no photo, and nothing that looks like a name. If it is someone's, add their photo."
)


@dataclass(frozen=True)
class _Row:
    number: int  # as a spreadsheet shows it
    cells: list[str]
    person: str
    path: str


def layout(collection: Collection, hints: Hints) -> Layout | None:
    """None if the collection has no table of photos, and none is asked for."""
    needed = hints.about_a_table or collection.beside is not None
    files, tables = collection.files, {}
    if collection.beside is None:
        files = [file for file in files if _may_be_the_table(file.path, hints.table)]
    for file in files:
        with suppress(*(() if needed else (FacekeepError,))):
            if found := _sheet_of_photos(file, hints):
                tables[file.path] = (file, *found)
    if len(tables) > 1:
        raise UnclearLayoutError(
            f"There are several tables of photos. Give `table`, from: {'; '.join(tables)}.",
            tables=list(tables),
        )
    if tables:
        return _read(collection, *tables.popitem()[1], hints)
    if needed:
        raise _no_photos(files, hints)
    return None


def _may_be_the_table(path: str, wanted: str | None) -> bool:
    if wanted:
        return f"/{name_key(path)}".endswith(f"/{name_key(wanted)}")
    return path.lower().endswith(sheets.SUFFIXES)


def _sheet_of_photos(table: Entry, hints: Hints) -> tuple[Sheet, Header] | None:
    """Of a CSV's possible separators, the one that gives the widest header."""
    every = sheets.sheets(table, hints.encoding)
    headed = ((sheet, columns.header_of(sheet.rows, hints.photo_column)) for sheet in every)
    found = [(sheet, header) for sheet, header in headed if header]
    if len(found) > 1 and table.path.lower().endswith(".xlsx"):
        raise UnclearLayoutError("Several sheets of the workbook list photos. Keep just one.")
    return max(found, key=lambda pair: len(pair[1].cells), default=None)


def _no_photos(tables: list[Entry], hints: Hints) -> UnclearLayoutError:
    if not tables:
        return UnclearLayoutError("There is no such table among the files. It must be CSV or xlsx.")
    every = sheets.sheets(tables[0], hints.encoding)
    rows = [row for sheet in every for row in sheet.rows[: columns.HEADER_WITHIN]]
    widest = max(rows, key=lambda row: sum(map(bool, row)), default=[])
    fault = "It is not clear which column holds the photo."
    return columns.unclear(Header(0, widest, 0), fault, "photo_column")


def _read(
    collection: Collection, table: Entry, sheet: Sheet, header: Header, hints: Hints
) -> Layout:
    locate = collection.beside or _among(collection.files, posixpath.dirname(table.path))
    entries = list(_entries(sheet, header, hints, locate))
    used = {entry.path for entry in entries}
    unnamed = [f for f in collection.files if looks_like_photo(f.path) and f.path not in used]
    return Layout("table", entries + unnamed, notes=sheet.notes, table=table.path)


def _entries(
    sheet: Sheet, header: Header, hints: Hints, locate: Callable[[str], Entry]
) -> Iterator[Entry]:
    chosen = columns.columns_of(header, sheet.rows, hints)
    width = len(header.cells or sheet.rows[header.start])
    # The parts of a joined name are worth keeping apart too.
    taken = {header.photo, *(chosen.person if len(chosen.person) == 1 else ())}
    others = {at: cell for at, cell in enumerate(header.cells) if cell and at not in taken}
    rows = [
        _Row(number, cells, _joined(full, chosen.person), full[header.photo].replace("\\", "/"))
        for number, cells in enumerate(sheet.rows[header.start :], header.start + 1)
        if _folded(full := (cells + [""] * width)[:width]) != _folded(header.cells) and any(cells)
    ]
    files = {row.number: locate(row.path) for row in rows if row.path}
    pictured = _with_photos(rows, files)
    strays, last = StrayLines(row.person for row in pictured.values()), max(pictured, default=0)

    def is_stray(row: _Row) -> bool:
        if row.number in pictured:
            return False
        if any(row.cells[width:]) and row.number > last:
            return True
        # It lacks its separators, or has something in the photo's cell that is no photo.
        odd = row.number > last and (len(row.cells) == 1 < width or bool(row.path))
        return strays.holds(row.person, misshapen_at_the_end=odd)

    for row in rows:
        if is_stray(row):
            yield unusable(f"row {row.number}", InvalidInputError(STRAY))
            continue
        if any(row.cells[width:]):
            raise InvalidInputError(
                f"Row {row.number} of the table has more cells than its header. "
                "Put quotes around a name or path that holds the separator."
            )
        cells = row.cells + [""] * width
        shown = _joined(cells, chosen.display_name)
        details: dict[str, object] = {"display_name": shown} if shown else {}
        if metadata := {heading: cells[at] for at, heading in others.items() if cells[at]}:
            details["merge_metadata"] = metadata
        no_photo = unusable(f"row {row.number}", NotFoundError("The row names no photo."))
        file = files.get(row.number, no_photo)
        yield replace(file, person=row.person, details=details, listed=True)


def _with_photos(rows: list[_Row], files: dict[int, Entry]) -> dict[int, _Row]:
    """A cell without a suffix counts only beside a name, or "Total, 2" would find 2.jpg."""
    sure = {row.number: row for row in rows if any(map(looks_like_photo, row.cells))}
    strays, last = StrayLines(row.person for row in sure.values()), max(sure, default=MAX_ROWS)
    return sure | {
        row.number: row
        for row in rows
        if row.path
        and not files[row.number].fault
        and not FOOTER.fullmatch(row.person)
        and not (row.number > last and strays.holds(row.person, misshapen_at_the_end=True))
    }


def _folded(cells: list[str]) -> list[str]:
    return [cell.casefold() for cell in cells]


def _joined(row: list[str], places: list[int]) -> str:
    """Without the line breaks of a wrapped cell, or the .0 that some programs give a number."""
    text = " ".join(word for at in places for word in row[at].split())
    return re.sub(r"^(\d+)\.0$", r"\1", text)


def _among(files: list[Entry], folder: str) -> Callable[[str], Entry]:
    """Finds a cell's file: at its path from the table; or else the only one of that name."""
    exact = {file.path: file for file in files}
    loose: dict[str, list[Entry]] = defaultdict(list)
    for file in (file for file in files if looks_like_photo(file.path)):
        path = PurePosixPath(name_key(file.path))
        for key in (f"/{path}", path.name, path.stem):
            loose[key].append(file)

    def locate(cell: str) -> Entry:
        path = posixpath.normpath(posixpath.join(folder, cell))
        if path in exact:
            return exact[path]
        # Ann/1.jpg must never stand in for a missing Bob/1.jpg.
        for key in (f"/{name_key(path)}", name_key(cell)):
            if len(loose.get(key, ())) == 1:
                return loose[key][0]
        return unusable(cell, NotFoundError("There is no such file."))

    return locate
