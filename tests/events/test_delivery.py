"""What a receiver is sent, and what its answers lead to."""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from sqlalchemy import text

from tests.support.client import ok, problem
from tests.support.photos import orl
from tests.support.receivers import Receiver
from tests.support.visits import deliver, hook, later, waiting


@pytest.fixture
def api(api):
    api.enrol_orl([1, 2])
    ok(api.patch("/galleries/default", json={"keep_sightings_days": 1, "keep_unknown_faces": True}))
    return api


def deliveries(api):
    return api.read("/deliveries")["items"]


def seconds_until_due(database):
    with database.connect() as connection:
        return connection.scalars(
            text("SELECT extract(epoch FROM due - now()) FROM deliveries")
        ).all()


def test_many_are_under_way_at_once_and_a_hanging_receiver_holds_up_no_other(api):
    with Receiver(None) as hanging, Receiver() as well:
        hook(api, hanging), hook(api, well)
        for camera in range(20):
            api.identify(orl(1, 3), camera=str(camera))
        metrics = api.get("/metrics").text
        deliver(api, lambda: waiting(api) == [20, 0] and len(hanging.requests) == 20)
        assert {(one["tries"], one["error"]) for one in deliveries(api)} == {(1, None)}
    assert len({headers["webhook-id"] for headers, _ in well.requests}) == len(well.requests) == 20
    backlogs = [line for line in metrics.splitlines() if line.startswith("facekeep_outbox_backlog")]
    assert sorted(line.split()[-1] for line in backlogs) == ["0.0", "20.0", "20.0"]


def test_410_switches_a_webhook_off_until_an_admin_switches_it_on(api):
    with Receiver(410) as receiver:
        path = f"/webhooks/{hook(api, receiver)['id']}"
        api.identify(orl(1, 3))
        deliver(api, lambda: waiting(api) == [0])
        api.identify(orl(2, 3))
        [failed] = deliveries(api)
        assert (failed["state"], api.read("/webhooks")["items"][0]["enabled"]) == ("failed", False)
        receiver.status = 204
        assert ok(api.patch(path, json={"enabled": True}))["enabled"]
        ok(api.post(f"/deliveries/{failed['id']}/resend"))
        deliver(api, lambda: deliveries(api)[0]["state"] == "delivered")
    assert receiver.events == [("person.seen", "s1")] * 2


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (503, True)])
def test_retry_after_pauses_all_events_but_a_test(api, database, status, as_date):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=600), usegmt=True)
    with Receiver(status, Retry_After=date if as_date else "600") as receiver:
        path = f"/webhooks/{hook(api, receiver)['id']}/test"
        api.identify(orl(1, 3))
        deliver(api, lambda: deliveries(api)[0]["error"])
        api.identify(orl(2, 3))
        assert [400 < seconds <= 600 for seconds in seconds_until_due(database)] == [True, True]
        receiver.status, result = 204, api.post(path).headers["location"]
        deliver(api, lambda: waiting(api) == [0])  # a test that succeeds ends the pause
    assert (receiver.events[1], api.read(result)["state"]) == (("webhook.test", None), "delivered")


def test_a_receiver_gets_only_its_cameras_and_people_through_renames_and_merges(api):
    api.enrol_orl([3])
    with Receiver() as receiver:
        hook(api, receiver, cameras=["Door"], people=["S1"])
        problem(
            api.post("/webhooks", json={"url": receiver.url, "people": ["x"]}), 404, "not_found"
        )
        ok(api.post("/merges", json={"person": "s1", "into": "s3"}))
        for person, camera in ((1, "yard"), (2, "door"), (1, "door"), (5, "door"), (5, None)):
            api.identify(orl(person), **{"camera": camera} if camera else {})
        later(api)
        deliver(api, lambda: waiting(api) == [0])
    assert sorted(receiver.events) == [("person.seen", "s3"), ("unknown.seen", None)]
    ok(api.delete("/people/s3"), 204)
    assert api.read("/webhooks")["items"][0]["people"] == []


def test_it_stays_quiet_about_a_person_for_a_while_and_never_about_strangers(api, database):
    with Receiver() as receiver:
        hook(api, receiver, quiet_minutes=10)
        for person, camera in ((1, "a"), (1, "b"), (2, "a"), (5, "a"), (6, "b")):
            api.identify(orl(person), camera=camera)
        later(api)
        deliver(api, lambda: waiting(api) == [0])
        assert sorted(str(person) for _, person in receiver.events) == ["None", "None", "s1", "s2"]
        with database.connect() as connection:
            connection.execute(text("UPDATE deliveries SET at = at - interval '11 minutes'"))
        api.identify(orl(1), camera="b")
        assert waiting(api) == [1]


@pytest.mark.parametrize(
    ("held", "told"), [(False, ("unknown.seen", None)), (True, ("person.seen", "Eve"))]
)
def test_naming_a_visitor_loses_no_event(api, held, told):
    with Receiver() as receiver:
        hook(api, receiver)
        api.identify(orl(5))
        if not held:
            later(api)
        ids = [one["id"] for one in api.read("/sightings")["items"]]
        assert api.post("/visitors/name", json={"sighting_ids": ids, "person": "Eve"}).is_success
        later(api)
        deliver(api, lambda: waiting(api) == [0])
    assert receiver.events == [told]


def test_a_waiting_event_never_goes_out_with_a_name_that_has_been_corrected(api):
    with Receiver() as receiver:
        hook(api, receiver), hook(api, receiver, people=["s1"])
        api.identify(orl(1, 3))
        [sighting] = api.read("/sightings")["items"]
        ok(api.patch(f"/sightings/{sighting['id']}", json={"person": "s2"}))
        deliver(api, lambda: waiting(api) == [0, 0])
    assert receiver.events == [("person.seen", "s2")]
    ok(api.delete("/people/s2"), 204)
    assert deliveries(api) == []


def test_receivers_and_their_wishes_come_back_from_an_archive(api, new_api, new_database):
    wishes = {"people": ["s2"], "cameras": ["door"], "quiet_minutes": 5, "label": "Mine"}
    ok(api.post("/notifiers", json={"url": "ntfy://127.0.0.1:9/topic?mode=private"} | wishes), 201)
    ok(api.post("/webhooks", json={"url": "http://127.0.0.1:9/"}), 201)
    ok(api.patch("/galleries/default", json={"event_pictures": True}))
    target = new_api(url=new_database())
    ok(target.post("/restore", files={"archive": api.get("/export").content}))
    assert all(target.read(path) == api.read(path) for path in ("/notifiers", "/webhooks"))
    assert target.read("/galleries/default")["event_pictures"]

    (other := new_api(url=new_database())).enrol_orl([2, 3])
    ok(
        api.post(
            "/restore", files={"archive": other.get("/export").content}, data={"replace": True}
        )
    )
    assert api.read("/notifiers")["items"][0]["people"] == ["s2"]


def test_correcting_a_name_that_was_sent_keeps_nobody_quiet(api):
    with Receiver() as receiver:
        hook(api, receiver, quiet_minutes=60)
        api.identify(orl(1, 3))
        deliver(api, lambda: waiting(api) == [0])
        [sighting] = api.read("/sightings")["items"]
        ok(api.patch(f"/sightings/{sighting['id']}", json={"person": "s2"}))
        for person in (1, 2):
            api.identify(orl(person), camera="door")
        assert waiting(api) == [2]
