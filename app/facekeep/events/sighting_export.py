"""A gallery's log as CSV."""

from collections.abc import Iterator
from functools import cache
from itertools import chain

from facekeep import spreadsheets
from facekeep.access import audit, keys
from facekeep.database.paging import AnyRow, Window
from facekeep.events import sighting_search
from facekeep.events.sighting_search import Search
from facekeep.gallery.scope import Scope

COLUMNS = (
    "at",
    "until",
    "person",
    "display_name",
    "camera",
    "key",
    "key_label",
    "confidence",
    "reason",
    "outcome",
)
PAGE = 10_000
NOTHING = '""'
SECONDS = len("2031-06-30T08:00:00")


def as_csv(scope: Scope, search: Search) -> Iterator[str]:
    """It holds no transaction between pages. A fault in `search` is raised at once."""
    pages = _pages(scope, search)
    first = next(pages)
    with scope.reading() as (connection, gallery):
        audit.record(connection, scope.caller.id, "sightings.exported", gallery.id, [gallery.id])
    return chain([spreadsheets.BOM + spreadsheets.line(COLUMNS), first], pages)


def _pages(scope: Scope, search: Search) -> Iterator[str]:
    cursor = None
    while True:
        with scope.reading() as (connection, gallery):
            page = sighting_search.plain_page(connection, gallery, search, Window(PAGE, cursor))
            labels = {str(key.id): key.label for key in keys.every(connection)}
        yield _lines(page.items, labels)
        if not (cursor := page.next_cursor):
            return


def _lines(rows: list[AnyRow], labels: dict[str, str]) -> str:
    cells = cache(spreadsheets.cells)  # most of a line's come again and again
    return "".join(
        f'"{at[:SECONDS]}+00:00","{until[:SECONDS]}+00:00",{cells(person, display_name)},'
        f"{cells(camera, key, labels.get(key))},{NOTHING if sure is None else sure},"
        f"{cells(reason, outcome)}\r\n"
        for at, until, person, display_name, camera, key, sure, reason, outcome, _ in rows
    )
