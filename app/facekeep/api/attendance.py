"""Who was there on which day."""

from datetime import date, datetime
from typing import Annotated

import msgspec
from fastapi import Query, Response
from pydantic import Field

from facekeep import errors
from facekeep.api.access import Manager
from facekeep.api.common import BODY_ERRORS, InGallery, Output, failures
from facekeep.api.routing import keyed_router
from facekeep.api.sightings import Sighting
from facekeep.attendance import check_ins, report, sheets

router = keyed_router("attendance")
FAILURES = (errors.NotFoundError, errors.ConflictError, errors.TooLargeError)


class Days(InGallery):
    since: date | None = Field(None, description="The first day. Default: the same as `until`.")
    until: date | None = Field(None, description="The last day. Default: today.")
    person: str | None = None
    absent: bool = Field(False, description="List instead the active people who did not come.")

    @property
    def question(self) -> report.Question:
        return report.Question(self.since, self.until, self.person, self.absent)


class CheckIn(InGallery):
    person: str
    at: datetime | None = Field(
        None, description="Default: now. In the gallery's time zone, unless it says otherwise."
    )


class AttendanceDay(Output):
    day: date = Field(description="In the gallery's time zone.")
    person: str
    display_name: str | None
    active: bool
    first: datetime | None = Field(description="Null for someone absent.")
    last: datetime | None
    visits: int
    by_hand: int = Field(description="How many of those were check-ins by hand.")


class Attendance(Output):
    time_zone: str
    since: date
    until: date
    complete_from: date = Field(description="Before it, the log had not begun, or has expired.")
    items: list[AttendanceDay] = Field(description="By day, and then by name.")


@router.get("/attendance", response_model=Attendance, responses=failures(*FAILURES))
def get_attendance(access: Manager, query: Annotated[Days, Query()]) -> Response:
    """For each person and day: the first and last time seen, and the number of visits."""
    found = report.of(access.scope(query.gallery), query.question)
    # Through msgspec, since pydantic takes a second for a month of a large gallery.
    return Response(msgspec.json.encode(report.described(found)), media_type="application/json")


@router.get(
    "/attendance/export",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}, **failures(*FAILURES)},
)
def export_attendance(access: Manager, query: Annotated[Days, Query()]) -> Response:
    """The same as CSV, with local times."""
    headers = {"Content-Disposition": 'attachment; filename="attendance.csv"'}
    return Response(
        sheets.as_csv(access.scope(query.gallery), query.question), 200, headers, "text/csv"
    )


@router.post("/attendance", status_code=201, responses=failures(*FAILURES, *BODY_ERRORS))
def check_in(access: Manager, form: CheckIn) -> Sighting:
    """Checks someone in by hand. To undo that, erase the sighting."""
    scope = access.scope(form.gallery)
    return Sighting.model_validate(check_ins.check_in(scope, form.person, form.at))
