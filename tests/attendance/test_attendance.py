import csv
import json
import random
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import text

from tests.support.client import ok, problem
from tests.support.clips import shot
from tests.support.photos import orl
from tests.support.receivers import Receiver
from tests.support.visits import deliver, hook, stream, walk

VISIT = text("""
    INSERT INTO sightings (gallery_id, id, person_id, at, until, key)
    SELECT gallery_id, gen_random_uuid(), id, :at, :until, 'admin' FROM people WHERE name = :name
""")


def configure(api, **settings):
    ok(api.patch("/galleries/default", json={"keep_sightings_days": 3650} | settings))


def listed(api, **query):
    return [
        (one["person"], one["visits"], one["by_hand"])
        for one in api.read("/attendance", **query)["items"]
    ]


# Days of 23 and 25 hours, a day without a midnight, and a shift of half an hour.
@pytest.mark.parametrize(
    ("zone", "day"),
    [
        ("Europe/Berlin", "2026-03-29"),
        ("America/New_York", "2026-11-01"),
        ("America/Santiago", "2026-09-06"),
        ("Australia/Lord_Howe", "2026-10-04"),
    ],
)
def test_days_are_those_of_the_wall_clock_minute_by_minute(api, database, zone, day):
    configure(api, time_zone=zone)
    chance, middle = random.Random(zone), datetime.fromisoformat(day).replace(tzinfo=UTC)
    minutes = defaultdict(lambda: defaultdict(list))
    for name in "abc":
        ok(api.post("/people", json={"name": name}), 201)
        for number in range(25):
            at, length = (
                middle + timedelta(minutes=chance.randint(-4000, 4000)),
                chance.randint(0, 300),
            )
            with database.connect() as connection:
                connection.execute(
                    VISIT, {"name": name, "at": at, "until": at + timedelta(minutes=length)}
                )
            for moment in (at + timedelta(minutes=step) for step in range(length + 1)):
                minutes[str(moment.astimezone(ZoneInfo(zone)).date()), name][number].append(moment)
    since, until = (str((middle + timedelta(days)).date()) for days in (-1, 1))
    expected = [
        (*key, min(map(min, visits.values())), max(map(max, visits.values())), len(visits))
        for key, visits in sorted(minutes.items())
        if since <= key[0] <= until
    ]

    def minute(at):
        return datetime.fromisoformat(at).replace(second=0)

    items = api.read("/attendance", since=since, until=until)["items"]
    assert [
        (r["day"], r["person"], minute(r["first"]), minute(r["last"]), r["visits"]) for r in items
    ] == expected


def test_present_absent_by_hand_and_inactive(api, new_api, new_database):
    api.enrol_orl([1, 2, 3, 4])
    assert "log" in problem(api.get("/attendance"), 409, "conflict")["detail"]
    configure(api, time_zone="Pacific/Kiritimati")
    api.identify(orl(1, 3))
    api.identify(orl(9))
    by_hand = ok(api.post("/attendance", json={"person": "S2"}), 201)
    ok(api.patch("/people/s4", json={"active": False}))
    days = {"since": str(datetime.now(UTC).date() - timedelta(3))}
    assert listed(api, **days) == [("s1", 1, 0), ("s2", 1, 1)]
    assert listed(api, absent=True, **days) == [("s3", 0, 0)]  # and not before they were added
    assert api.read("/attendance")["complete_from"] == api.read("/attendance")["until"]
    assert ok(api.patch(f"/sightings/{by_hand['id']}", json={"person": "s3"}))["reason"] == "manual"

    target = new_api(url=new_database())
    ok(target.post("/restore", files={"archive": api.get("/export").content}))
    assert target.read("/attendance", **days) == api.read("/attendance", **days)
    assert target.read("/people/s4")["active"] is False


def test_an_inactive_person_is_recognised_and_every_answer_and_event_says_so(api):
    api.enrol_orl([1])
    assert api.identify(orl(1, 3))[0]["active"] is True
    ok(api.patch("/people/s1", json={"active": False}))
    with Receiver() as receiver:
        hook(api, receiver)
        api.headers["X-API-Key"], admin = (
            api.new_key("identify", "default")["key"],
            api.headers["X-API-Key"],
        )
        [event] = [one for answer in stream([api], [shot(), *walk(1)]) for one in answer["events"]]
        [face] = api.identify(orl(1, 3), sighting=False)
        api.headers["X-API-Key"] = admin
        deliver(api, lambda: receiver.requests)
    told = event, face, receiver.bodies[0]["data"]
    assert {(one["person"], one["active"]) for one in told} == {("s1", False)}


def test_the_csv_has_local_times_and_keeps_names_as_text(api, facekeep, tmp_path):
    configure(api, time_zone="Europe/Berlin")
    ok(api.post("/people", json={"name": "007", "display_name": '=Zoë;"1"'}), 201)
    facekeep("attendance", "check-in", "007", "--at", "2026-07-01 00:30")
    ok(api.post("/attendance", json={"person": "007", "at": "2026-07-01T16:00:00Z"}), 201)
    day = ("--since", "2026-07-01", "--until", "2026-07-01")
    facekeep("attendance", *day, "--out", "a.csv")
    sheet = api.get("/attendance/export?since=2026-07-01&until=2026-07-01").content
    assert sheet == (tmp_path / "a.csv").read_bytes()
    assert sheet.startswith(b"\xef\xbb\xbf")
    [_, row] = csv.reader(sheet.decode().splitlines())
    assert row == [
        "2026-07-01",
        "'007",
        '\'=Zoë;"1"',
        "yes",
        "00:30:00",
        "18:00:00",
        "2",
        "2",
        "Europe/Berlin",
    ]
    assert "00:30   18:00" in facekeep("attendance", *day)
    assert (
        json.loads(facekeep("attendance", *day, "--json"))["items"][0]["first"]
        == "2026-06-30T22:30:00Z"
    )


def test_wrong_input_is_refused(api):
    configure(api)
    api.enrol_orl([1])
    for answer in (
        api.patch(
            "/galleries/default", json={"time_zone": "../etc/passwd", "keep_sightings_days": 0}
        ),
        api.get("/attendance?since=2026-02-01&until=2026-01-01"),
        api.get("/attendance?since=2020-01-01&until=2026-01-01"),
        api.get("/attendance?until=9999-12-31"),
        api.post("/attendance", json={"person": "s1", "at": "2999-01-01T00:00"}),
        api.post("/attendance", json={"person": "s1", "at": "0001-01-01T00:00+12:00"}),
    ):
        problem(answer, 422, "invalid_input")
    problem(api.post("/attendance", json={"person": "nobody"}), 404, "not_found")
    assert listed(api) == []
