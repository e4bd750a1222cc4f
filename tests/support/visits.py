"""Streams, and the events that come of them."""

from sqlalchemy import text

from facekeep.events.sender import Sender
from tests.support.client import ok
from tests.support.clips import shot
from tests.support.photos import saved
from tests.support.processes import eventually


def later(api, interval="2 minutes"):
    """Moves all that has happened into the past, and lets the holds run out that then would."""
    moved = {name: f"{name} = {name} - interval '{interval}'" for name in ("at", "until", "due")}
    with api.service.database.connect() as connection:
        connection.execute(text(f"UPDATE sightings SET {moved['at']}, {moved['until']}"))
        connection.execute(text(f"UPDATE visits SET {', '.join(moved.values())}"))
    api.recorder.emit_due_events()


def just_seen(api):
    """Makes every open visit's last view a fresh one, however slowly the test runs."""
    with api.service.database.connect() as connection:
        connection.execute(text("UPDATE visits SET until = now()"))


def told(api):
    """What waits in the outbox, in order: the type, the name, and the outcome that it corrects."""
    query = "SELECT type, name, corrects FROM deliveries d LEFT JOIN people p ON p.id = person_id"
    with api.service.database.connect() as connection:
        return [*map(tuple, connection.execute(text(f"{query} ORDER BY due, number")))]


def walk(person, frames=5, left=100):
    return [shot((person, left + 8 * step)) for step in range(frames)]


def stream(apis, frames, step=0.25, **fields):
    """Each frame's answer, from each replica in turn. A number among the frames is a pause."""
    at, sent = 0, 0
    for frame in frames:
        if isinstance(frame, int):
            at += frame
            continue
        api, data = apis[sent % len(apis)], fields | {"at": at}
        answer = ok(api.post("/track/live", files={"image": saved(frame)}, data=data))
        fields["state"], at, sent = answer["state"], at + step, sent + 1
        yield answer


def events(answers):
    return [(one["person"] or one["outcome"]) for answer in answers for one in answer["events"]]


def hook(api, receiver, **more):
    return ok(api.post("/webhooks", json={"url": receiver.url, "gallery": "default"} | more), 201)


def waiting(api, kind="webhooks"):
    return [one["waiting"] for one in api.read(f"/{kind}")["items"]]


def deliver(api, until):
    sender = Sender(api.service.database, None, "http://testserver")
    eventually(lambda: sender.dispatch() or until())
