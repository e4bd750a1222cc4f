import io
import pickle
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import msgspec
import pytest

from facekeep.client import ApiError, Client, answers, connection, verified_event
from tests.support.clips import filmed
from tests.support.photos import opened, orl
from tests.support.processes import eventually
from tests.support.receivers import Receiver

ODD = "Zoë O'Neil/..?#%2F 李"


@pytest.fixture
def client(served):
    with Client(*served, gallery="door") as made:
        yield made


def test_a_photo_is_a_path_or_bytes_or_an_open_file(client, tmp_path):
    (file := tmp_path / "a.pgm").write_bytes(orl(1, 2))
    enrolled = client.enrol(ODD, orl(1), reference="r1", metadata={"badge": 7})
    with file.open("rb") as stream:
        for photo in (file, str(file), orl(1, 2), bytearray(orl(1, 2)), stream):
            [face] = client.identify(photo).faces
            assert (face.person, face.outcome, face.metadata) == (ODD, "named", {"badge": 7})
    assert client.identify(orl(5)).faces[0].person is None
    assert client.verify(file, ODD).match
    assert [face.id for face in client.faces(reference="r1")] == [enrolled.id]
    with pytest.raises(TypeError, match="rb"):
        client.identify(io.StringIO("text"))
    with pytest.raises(ApiError) as refused:
        client.enrol("Bo", orl(1))
    error = pickle.loads(pickle.dumps(refused.value))
    assert (error.code, error.status, error.details["person"]) == ("look_alike", 409, ODD)
    assert str(error).startswith("This face is almost surely")


def test_people_come_page_by_page_and_any_name_is_safe_in_a_path(client, monkeypatch):
    monkeypatch.setattr(connection, "PAGE", 2)
    names = ["Ann", "Bo", "Cy", "Di", ODD]
    for name in names:
        client.add_person(name, display_name=None)
    assert [person.name for person in client.people()] == names
    assert len(list(client.items("/people", {"gallery": "door"}, limit=3))) == 3
    moment = datetime(2099, 1, 1, tzinfo=UTC)
    assert client.update_person(ODD, expires_at=moment, name="A/B").expires_at == moment
    assert client.update_person("A/B", expires_at=None).expires_at is None
    client.merge_people("Bo", "Ann")
    client.erase_person("A/B")
    assert [person.name for person in client.people()] == ["Ann", "Cy", "Di"]
    with pytest.raises(ApiError, match="Nobody") as refused:
        client.person("A/B")
    assert refused.value.code == "not_found"


def test_a_visit_reaches_the_log_and_a_webhook_whose_signature_is_checked(client):
    client.enrol("Ann", orl(1))
    client.request("PATCH", "/galleries/door", body={"keep_sightings_days": 1})
    with Receiver() as receiver:
        webhook = client.add_webhook(receiver.url, events=["person.seen"])
        client.identify(orl(1, 2), camera="gate")
        [(headers, body)] = eventually(lambda: receiver.requests)
    event = verified_event(webhook.secret, headers, body)
    [sighting] = client.sightings(camera="gate", since=datetime.now() - timedelta(minutes=5))
    assert (event.type, event.data.person, event.data.id) == ("person.seen", "Ann", sighting.id)
    assert [one.person for one in client.events()] == ["Ann"]
    for forged in ((headers, body.replace(b"Ann", b"Eve")), ({}, body)):
        with pytest.raises(ApiError, match="not to be trusted"):
            verified_event(webhook.secret, *forged)
    assert client.correct_sighting(sighting.id, None).outcome == "unknown"
    client.forget_sighting(sighting.id)
    client.remove_webhook(webhook.id)
    assert [*client.sightings(), *client.webhooks()] == []


def test_clips_bursts_and_streams_are_tracked(client):
    frames = [orl(1, number) for number in (1, 2, 3)]
    clip = filmed([opened(orl(1)).convert("RGB").resize((184, 224))] * 12)
    client.enrol_clip("Ann", clip)
    assert [track.person for track in client.track(clip).tracks] == ["Ann"]
    assert {track.person for track in client.track_frames(frames).tracks} == {"Ann"}
    stream = client.stream(camera="gate")
    sent = [stream.send(frame, times=[at / 4]) for at, frame in enumerate(frames * 2)]
    assert [event.person for answer in sent for event in answer.events] == ["Ann"]


def test_its_types_have_the_fields_of_the_api(api):
    schemas = api.read("/openapi.json")["components"]["schemas"]
    kinds = [kind for kind in vars(answers).values() if isinstance(kind, msgspec.StructMeta)]
    documented = [kind for kind in kinds if kind.__name__ not in ("Struct", "Answer", "Decision")]
    assert len(documented) > 20
    for kind in documented:
        fields = set(schemas[kind.__name__]["properties"]) - {"embedding"}
        assert set(kind.__struct_fields__) == fields, kind


def test_it_waits_as_long_as_a_busy_service_asks_and_follows_no_redirect(monkeypatch):
    pauses = []

    def sleep(seconds):
        pauses.append(seconds)
        busy.status = 503 if len(pauses) < 2 else 200

    monkeypatch.setattr(
        connection, "time", SimpleNamespace(sleep=sleep, monotonic=lambda: sum(pauses))
    )
    with Receiver(503, Retry_After="7") as busy:
        assert Client(busy.url, "key").request("POST", "/faces", body={"image": b"x"}) is None
    assert pauses == [7, 7]
    assert len({body for _, body in busy.requests}) == 1
    for status, tries in ((503, 3), (307, 1)):
        headers = {"Retry_After": "7", "Location": "/elsewhere"}
        with Receiver(status, **headers) as other, pytest.raises(ApiError) as refused:
            Client(other.url, "key", patience=15).identify(b"x")
        assert (refused.value.code, refused.value.status) == ("unreachable", status)
        assert len(other.requests) == tries
    with pytest.raises(ApiError, match=r"Cannot reach 127.0.0.1:\d+: Connection refused"):
        Client(other.url.replace("//", "//user:secret@"), "key").identify(b"x")


@pytest.mark.parametrize(
    "start", ["facekeep.client", "facekeep.cli.main as m; m._add_commands([])"]
)
def test_neither_the_client_nor_the_command_starts_with_a_heavy_library(start):
    script = f"import sys, {start}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "facekeep.client" in loaded
    assert not {"numpy", "cv2", "onnx", "onnxruntime", "PIL", "sqlalchemy", "pydantic"} & {*loaded}
