"""A report as CSV. Its days and times are local, in a form that a spreadsheet takes as such."""

from collections.abc import Iterator
from datetime import datetime
from functools import cache

from facekeep import spreadsheets
from facekeep.access import audit
from facekeep.attendance import report
from facekeep.attendance.report import Member, Question
from facekeep.gallery.scope import Scope

COLUMNS = (
    "day",
    "person",
    "display_name",
    "active",
    "first",
    "last",
    "visits",
    "by_hand",
    "time_zone",
)


def as_csv(scope: Scope, question: Question) -> str:
    found = report.of(scope, question)
    with scope.reading() as (connection, gallery):
        audit.record(connection, scope.caller.id, "attendance.exported", gallery.id, [gallery.id])
    return "".join(_lines(found))


def _lines(found: report.Report) -> Iterator[str]:
    @cache
    def cells(member: Member) -> str:
        return spreadsheets.cells(*member[:2], "yes" if member.active else "no")

    def clock(moment: datetime | None) -> str:
        return moment.astimezone(found.time_zone).time().isoformat() if moment else ""

    yield spreadsheets.BOM + spreadsheets.line(COLUMNS)
    end, day_text = spreadsheets.line([found.time_zone.key]), cache(str)
    for row in found.rows:
        times = f"{clock(row.first)},{clock(row.last)}"
        yield f"{day_text(row.day)},{cells(row.member)},{times},{row.visits},{row.by_hand},{end}"
