"""Each person's first and last time on each day, from the log, in the gallery's time zone."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import msgspec
from sqlalchemy import Connection, text

from facekeep.errors import ConflictError, InvalidInputError, TooLargeError
from facekeep.events.sightings import MANUAL
from facekeep.gallery import people
from facekeep.gallery.galleries import Gallery
from facekeep.gallery.scope import Scope

MOST_DAYS, MOST_ROWS = 366, 2_000_000
Numbers = tuple[int, int, int, int, int]  # a person, first and last second, visits, and by hand
LONGEST_VISIT = timedelta(days=7)  # so that the query need not read the whole log

# Python gives the midnights, so that the answer does not depend on Postgres's list of zones.
# One row for each day, since a row for each person would cost most of the time.
_PRESENT = text("""
    WITH visits AS MATERIALIZED (
        SELECT person_id, at, until, reason IS NOT DISTINCT FROM :manual AS manual,
            width_bucket(at, :midnights) AS first, width_bucket(until, :midnights) AS last
        FROM sightings
        WHERE gallery_id = :gallery AND at > :oldest AND at < :end AND until >= :start
            AND person_id = coalesce(:person, person_id)
    ), parts AS (
        SELECT *, first AS day FROM visits WHERE first > 0
        UNION ALL
        SELECT *, generate_series(first + 1, least(last, :days)) FROM visits WHERE last > first
    ), people AS (
        SELECT day, ARRAY[
            person_id,
            floor(greatest(date_part('epoch', min(at)), (:seconds)[day]))::bigint,
            floor(least(date_part('epoch', max(until)), (:seconds)[day + 1] - 1))::bigint,
            count(*), count(*) FILTER (WHERE manual)
        ] AS numbers
        FROM parts GROUP BY day, person_id
    )
    SELECT day - 1, array_to_json(array_agg(numbers))::text FROM people GROUP BY day
""")
_BEGUN = text("""
    SELECT min(at) FROM sightings WHERE gallery_id = :gallery AND reason IS DISTINCT FROM :manual
""")
_PEOPLE = text("""
    SELECT id, name, display_name, active, created_at FROM people
    WHERE gallery_id = :gallery AND name IS NOT NULL AND id = coalesce(:person, id)
    ORDER BY sort_key, id
""")


@dataclass(frozen=True)
class Question:
    since: date | None = None  # the first day; by default, the last
    until: date | None = None  # the last day; by default, today
    person: str | None = None
    absent: bool = False


class Member(NamedTuple):
    name: str
    display_name: str | None
    active: bool


class Row(msgspec.Struct, frozen=True, gc=False):
    """An absent person has no times."""

    day: date
    member: Member
    first: datetime | None = None
    last: datetime | None = None
    visits: int = 0
    by_hand: int = 0  # of those visits


@dataclass(frozen=True)
class Report:
    time_zone: ZoneInfo
    since: date
    until: date
    complete_from: date  # before it, the log had not begun, or has partly expired
    rows: list[Row]  # by day, and then by name


def of(scope: Scope, question: Question) -> Report:
    gallery = with_log(scope.known())
    zone, now = ZoneInfo(gallery.time_zone), datetime.now(UTC)
    today, oldest = now.astimezone(zone).date(), now - timedelta(days=gallery.keep_sightings_days)
    days = _days(question, today, gallery)
    midnights = [datetime.combine(day, time(), zone) for day in (*days, days[-1] + timedelta(1))]
    with scope.database.transaction("REPEATABLE READ") as connection:
        person = people.get(connection, gallery.id, question.person).id if question.person else None
        chosen = {"gallery": gallery.id, "person": person}
        everyone = [
            (id, Member(*rest), added) for id, *rest, added in connection.execute(_PEOPLE, chosen)
        ]
        present = _present(connection, chosen, midnights, oldest)
        begun = connection.scalar(_BEGUN, {"gallery": gallery.id, "manual": MANUAL}) or now
    complete_from = max(
        oldest.astimezone(zone).date() + timedelta(1), begun.astimezone(zone).date()
    )
    rows: list[Row] = []
    for day, end, there in zip(days, midnights[1:], present, strict=True):
        if not question.absent:
            rows += [_row(day, member, there[id]) for id, member, _ in everyone if id in there]
        elif complete_from <= day <= today:
            rows += [
                Row(day, member)
                for id, member, added in everyone
                if id not in there and member.active and added < end
            ]
    return Report(zone, days[0], days[-1], complete_from, rows)


def described(report: Report) -> dict[str, Any]:
    """Flat, as in JSON."""
    items = [
        {
            "day": row.day,
            "person": row.member.name,
            "display_name": row.member.display_name,
            "active": row.member.active,
            "first": row.first,
            "last": row.last,
            "visits": row.visits,
            "by_hand": row.by_hand,
        }
        for row in report.rows
    ]
    days = {"since": report.since, "until": report.until, "complete_from": report.complete_from}
    return {"time_zone": report.time_zone.key, **days, "items": items}


def with_log(gallery: Gallery) -> Gallery:
    if not gallery.keep_sightings_days:
        raise ConflictError("Attendance comes from the log of sightings. Switch that on first.")
    return gallery


def _row(day: date, member: Member, numbers: Numbers) -> Row:
    _, first, last, visits, by_hand = numbers
    moment = datetime.fromtimestamp
    return Row(day, member, moment(first, UTC), moment(last, UTC), visits, by_hand)


def _days(question: Question, today: date, gallery: Gallery) -> list[date]:
    until = question.until or max(today, question.since or today)
    since = question.since or until
    count = (until - since).days + 1
    if not (0 < count <= MOST_DAYS and since.year >= 2000 and until.year < 3000):
        raise InvalidInputError(
            f"Choose up to {MOST_DAYS} days of this millennium, with the first not after the last."
        )
    if not question.person and count * gallery.people > MOST_ROWS:
        raise TooLargeError(
            f"So many people and days make over {MOST_ROWS:,} rows. Choose fewer days."
        )
    return [since + timedelta(number) for number in range(count)]


def _present(
    connection: Connection, chosen: dict[str, Any], midnights: Sequence[datetime], oldest: datetime
) -> list[dict[int, Numbers]]:
    """For each day, by person. A visit across midnight counts on both days, with its own part."""
    start, end, days = midnights[0], midnights[-1], len(midnights) - 1
    bounds = {
        "start": start,
        "end": end,
        "oldest": max(oldest, start - LONGEST_VISIT),
        "days": days,
    }
    seconds = [int(midnight.timestamp()) for midnight in midnights]
    values = chosen | bounds | {"midnights": midnights, "seconds": seconds, "manual": MANUAL}
    present: list[dict[int, Numbers]] = [{} for _ in range(days)]
    for day, numbers in connection.execute(_PRESENT, values):
        present[day] = {one[0]: one for one in msgspec.json.decode(numbers, type=list[Numbers])}
    return present
