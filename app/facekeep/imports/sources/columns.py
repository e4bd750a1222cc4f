"""Which of a table's columns hold the photo and the person."""

from dataclasses import dataclass

from facekeep.errors import UnclearLayoutError
from facekeep.imports.sources.entries import looks_like_photo
from facekeep.imports.sources.layouts import Hints
from facekeep.imports.sources.sheets import Rows
from facekeep.names import unaccented

# Earlier words win where a table has several.
PHOTO_HEADINGS = (
    "path",
    "filepath",
    "imagepath",
    "photopath",
    "file",
    "filename",
    "photo",
    "image",
)
PERSON_HEADINGS = ("person", "personname", "fullname", "name", "subject", "label")
DISPLAY_HEADINGS = ("displayname", "fullname", "name")
FIRST_NAMES = ("firstname", "givenname", "forename", "vorname", "prenom")
LAST_NAMES = ("lastname", "familyname", "surname", "nachname", "nom", "name")
HEADER_WITHIN = 20  # rows


@dataclass(frozen=True)
class Header:
    start: int  # the first row of people
    cells: list[str]  # empty if the table has no header
    photo: int

    def find(self, *headings: str) -> list[int]:
        """The column with the first of these headings that is there, or none."""
        words = [_word(cell) for cell in self.cells]
        return [words.index(word) for word in map(_word, headings) if word and word in words][:1]


@dataclass(frozen=True)
class Columns:
    person: list[int]  # joined by spaces
    display_name: list[int]


def _word(heading: str) -> str:
    return "".join(filter(str.isalnum, unaccented(heading)))


def header_of(rows: Rows, photo_column: str | None) -> Header | None:
    """None if no column holds photos."""
    top = [(number, row) for number, row in enumerate(rows[:HEADER_WITHIN]) if _filled(row) > 1]
    found = [] if photo_column else [n for n, row in top if any(map(looks_like_photo, row))]
    above = [(number, row) for number, row in top if not found or number < found[0]]
    files = (
        [at for at, cell in enumerate(rows[found[0]]) if looks_like_photo(cell)] if found else []
    )
    headings = [photo_column] if photo_column else PHOTO_HEADINGS
    for number, row in reversed(above) if found else above:
        photo = Header(0, row, 0).find(*headings)
        if photo and (not files or photo[0] in files):
            return Header(number + 1, row, photo[0])
    if not found:
        return None
    # Rows that lack a photo may come between, but a header has something in that column.
    for number, row in reversed(above):
        if any(row[files[0] : files[0] + 1]):
            return Header(number + 1, row, files[0])
    return Header(found[0], [], files[0])


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def columns_of(header: Header, rows: Rows, hints: Hints) -> Columns:
    first_name = header.find(*FIRST_NAMES)
    if hints.person_column:
        person = _chosen(header, hints.person_column, "person_column")
    elif header.cells:
        # Beside a first name, "Name" is only the last one.
        person = header.find(*(h for h in PERSON_HEADINGS if not (first_name and h == "name")))
    else:
        others = [at for at, cell in enumerate(rows[header.start]) if cell and at != header.photo]
        person = others if len(others) == 1 else []
    if not person:
        raise unclear(header, "It is not clear which column holds the person.", "person_column")
    if hints.display_column:
        return Columns(person, _chosen(header, hints.display_column, "display_column"))
    whole = header.find(*(h for h in DISPLAY_HEADINGS if not (first_name and h == "name")))
    shown = whole or (first_name and first_name + header.find(*LAST_NAMES))
    return Columns(person, [] if set(shown) <= set(person) else shown)


def _chosen(header: Header, headings: str, option: str) -> list[int]:
    whole = header.find(headings)
    parts = [header.find(heading) for heading in headings.split("+")]
    if not (whole or all(parts)):
        raise unclear(header, f"The table has no column {headings}.", option)
    return whole or [part[0] for part in parts]


def unclear(header: Header, fault: str, option: str) -> UnclearLayoutError:
    if not (columns := [cell for cell in header.cells if cell]):
        return UnclearLayoutError(f"{fault} Give the table a header row, with path and person.")
    return UnclearLayoutError(
        f"{fault} Give `{option}`, from: {'; '.join(columns)}. Several can be joined by +.",
        columns=columns,
    )
