import json

import pytest
from PIL import ImageFilter
from sqlalchemy import text
from standardwebhooks import Webhook, WebhookVerificationError

from facekeep.events import tasks
from tests.support.client import ok, problem
from tests.support.clips import shot
from tests.support.oracle import dump
from tests.support.photos import orl, saved
from tests.support.processes import eventually
from tests.support.receivers import Receiver
from tests.support.visits import deliver, events, hook, later, stream, waiting


def test_one_visit_gives_one_signed_event_without_the_log(start_server, database_url, database):
    server = start_server(database_url=database_url, backends="sface", visit_gap_seconds=5)
    api = server.api
    api.enrol("Zoë", orl(1))
    with Receiver(None) as dead, Receiver() as every, Receiver() as alarm:
        hook(api, dead)
        secret = hook(api, every)["secret"]
        hook(api, alarm, events=["unknown.seen"])
        for photo in (3, 7, 8):
            api.identify(orl(1, photo), camera="Front door")
            api.identify(orl(5, photo), camera="Front door")
        eventually(
            lambda: alarm.requests and len(every.requests) > 1 and not dump(database)["visits"]
        )
    assert every.events == [("person.seen", "Zoë"), ("unknown.seen", None)]
    assert alarm.events == [("unknown.seen", None)]
    headers, body = every.requests[0]
    assert Webhook(secret).verify(body, headers)["data"]["camera"] == "Front door"
    with pytest.raises(WebhookVerificationError):
        Webhook(secret).verify(body.replace(b"door", b"gate"), headers)
    assert len(body) < 500
    assert dump(database)["sightings"] == ""
    assert not any(word in server.log.read_text() for word in ("Zo", "Front", secret, every.url))


def test_it_is_retried_from_postgres_under_one_id_and_follows_no_redirect(api, new_api):
    api.enrol_orl([1])
    with Receiver() as elsewhere, Receiver(307, elsewhere.url) as receiver:
        hook(api, receiver)
        api.identify(orl(1, 3))
        deliver(api, lambda: api.read("/webhooks")["items"][0]["last_error"])
        assert "redirects are not followed" in api.read("/webhooks")["items"][0]["last_error"]
        receiver.status, other = 200, new_api()
        ok(api.patch("/people/s1", json={"name": "Ada"}))
        deliver(other, lambda: waiting(other) == [0])
    assert (receiver.events[-1], elsewhere.requests) == (("person.seen", "Ada"), [])
    assert len({headers["webhook-id"] for headers, _ in receiver.requests}) == 1


def blurred(person):
    return saved(shot((person, 100)).filter(ImageFilter.GaussianBlur(4.5)))


def test_a_poor_view_is_held_back_in_case_a_name_follows(api):
    api.enrol_orl([1, 2])
    with Receiver() as receiver:
        hook(api, receiver)
        api.identify(blurred(1))
        assert waiting(api) == [0]
        api.identify(saved(shot((1, 100))))
        later(api)
        deliver(api, lambda: waiting(api) == [0])
    assert receiver.events == [("person.seen", "s1")]


def test_a_stranger_who_comes_into_clear_view_is_told_of_once(api):
    api.enrol_orl([1, 2])
    with Receiver() as receiver:
        hook(api, receiver)
        frames = [shot((5, 100)).filter(ImageFilter.GaussianBlur(r)) for r in (4.5, 0, 0, 4.5)]
        assert events(stream([api], [shot(), *frames])) == []
        later(api)
        deliver(api, lambda: waiting(api) == [0])
    assert receiver.events == [("unknown.seen", None)]
    assert b"below_threshold" in receiver.requests[0][1]


def test_an_alarm_hears_of_an_unclear_face_and_then_of_its_correction(api):
    api.enrol_orl([1, 2])
    poor = shot((1, 100)).filter(ImageFilter.GaussianBlur(4.5))
    with Receiver(500) as alarm, Receiver() as greeter:
        hook(api, alarm, events=["unknown.seen"])
        hook(api, greeter, events=["person.seen"])
        answers = [*stream([api], [shot(), *[poor] * 17, shot((1, 100))], step=1)]
        deliver(api, lambda: alarm.requests)
        alarm.status = 204
        deliver(api, lambda: waiting(api) == [0, 0])
    assert events(answers) == ["unclear", "s1"]
    assert alarm.events == [("unclear.seen", None)] * 2 + [("person.seen", "s1")]
    assert greeter.events == [("person.seen", "s1")]
    first, _, last = (json.loads(body)["data"] for _, body in alarm.requests)
    assert (first["outcome"], first["corrects"]) == ("unclear", None)
    assert (last["id"], last["outcome"], last["corrects"]) == (first["id"], "named", "unclear")


def test_erasure_removal_and_age_empty_what_is_waiting(api, database):
    api.enrol_orl([1, 2, 3])
    with Receiver() as receiver:
        first, _ = hook(api, receiver), hook(api, receiver, quiet_minutes=1)
        for person in (1, 2, 3):
            api.identify(orl(person))
        assert waiting(api) == [3, 3]
        ok(api.delete("/people/s1"), 204)
        ok(api.delete(f"/webhooks/{first['id']}"), 204)
        assert waiting(api) == [2]
        with database.connect() as connection:
            connection.execute(text("UPDATE deliveries SET at = at - interval '25 hours'"))
        tasks.expire(api.service.database)
        assert waiting(api) == [0]


@pytest.mark.parametrize(
    "url",
    ["", "example.com", "ftp://x/", "file:///x", "http://", "http://a:99999", "http://a/\n/b"],
)
def test_an_address_must_be_http(api, url):
    problem(api.post("/webhooks", json={"url": url}), 422, "invalid_input")


def test_a_repeated_request_makes_no_second_webhook(api):
    with Receiver() as receiver:
        first = hook(api, receiver)
        assert ok(api.post("/webhooks", json={"url": receiver.url, "label": "x"})) == first
        hook(api, receiver, events=["camera.offline"])
    assert len(waiting(api)) == 2


def test_openapi_describes_each_event_as_it_is_sent(api):
    api.enrol_orl([1])
    ok(api.patch("/galleries/default", json={"event_pictures": True}))
    with Receiver() as receiver:
        hook(api, receiver)
        api.identify(orl(1, 3))
        deliver(api, lambda: receiver.requests)
    [event], document = receiver.bodies, api.read("/openapi.json")
    assert {event["type"], "unknown.seen", "camera.offline"} < set(document["webhooks"])
    assert set(event["data"]) == set(document["components"]["schemas"]["EventData"]["properties"])
