import json
import re
from datetime import datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from facekeep.matching.liveness import Liveness
from facekeep.vision import pooling
from facekeep.vision.faces import Box, Detection
from facekeep.vision.observations import Observation
from facekeep.vision.quality import Flaw
from tests.support import assets
from tests.support.cameras import HttpCamera
from tests.support.client import ok, problem
from tests.support.clips import filmed, shot
from tests.support.liveness import frames, opened, shrunk
from tests.support.photos import orl, saved, zipped
from tests.support.processes import eventually
from tests.support.receivers import Receiver
from tests.support.visits import deliver, hook, later, stream, waiting


@pytest.fixture
def ada(api, shared):
    """She is enrolled, and her prints get her name unless liveness is checked."""
    live, prints = frames(shared, "live"), frames(shared, "print")
    face = api.enrol("Ada", live[0])
    prints = [one for one in prints[:10] if api.who(one) == "Ada"]
    return SimpleNamespace(live=live[1:], prints=prints, face_id=face["id"])


def said(face):
    return face["person"], face["outcome"], face["reason"], face["live"]


def _around(face):
    x, y, width, height = face["box"].values()
    return x - 20, y - 20, x + width + 20, y + height + 20


NAMED, REFUSED = ("Ada", "named", None, True), (None, "unknown", "not_live", False)
UNCLEAR = None, "unclear", "liveness_unclear", None


def test_a_print_gets_no_name_and_a_face_that_cannot_be_judged_is_never_live(api, ada):
    [plain] = api.identify(ada.live[0])
    tight = opened(ada.live[0]).crop(_around(plain))
    photos = ada.live[0], ada.prints[0], shrunk(ada.live[0], 5), saved(tight)
    faces = [api.identify(photo, liveness=True)[0] for photo in photos]
    assert [said(face) for face in faces] == [NAMED, REFUSED, UNCLEAR, UNCLEAR]
    assert faces[0]["liveness_score"] >= 0.5 > faces[1]["liveness_score"]
    assert (plain["live"], plain["liveness_score"]) == (None, None)
    sideways = saved(opened(ada.live[0]).rotate(90, expand=True))
    assert said(api.identify(sideways, liveness=True)[0]) == NAMED


@pytest.mark.parametrize("by", ["gallery", "key"])
def test_no_route_turns_off_what_is_required(api, ada, by):
    embedding = api.read(f"/faces/{ada.face_id}", include="embedding")["embedding"]
    ready = {"embedding": embedding, "model": api.read("/me")["model"]}
    if by == "gallery":
        ok(api.patch("/galleries/default", json={"require_liveness": True}))
    key = {"role": "manage", "galleries": ["default"], "require_liveness": by == "key"}
    api.headers["X-API-Key"] = ok(api.post("/keys", json=key), 201)["key"]
    fake, off = ada.prints[0], {"liveness": False}
    burst = [("image", fake)] * 4

    for options in ({}, {"policy": "paper"}, {"backend": "rsc"}):
        assert said(api.identify(fake, **off, **options)[0]) == REFUSED
    assert said(ok(api.post("/identify", json=ready))["faces"][0]) == UNCLEAR
    assert said(ok(api.post("/track", files=burst, data=off))["tracks"][0]) == REFUSED
    assert said(ok(api.post("/group", files=burst[:1]))["groups"][0]) == REFUSED
    assert said([*stream([api], [shot(), *[opened(fake)] * 3], **off)][-1]["tracks"][0]) == REFUSED
    assert ok(api.send("/verify", fake, person="Ada"))["reason"] == "not_live"
    assert not ok(api.post("/verify", files={"image": fake, "other_image": ada.live[0]}))["match"]
    assert ok(api.post("/verify", files={"image": ada.live[0], "other_image": fake}))["match"]

    assert (
        problem(api.send("/faces", fake, person="Ada", force=True), 422, "not_live")["live"]
        is False
    )
    problem(api.post("/faces", json=ready | {"person": "Ada"}), 422, "not_live")
    clip = {"video": filmed([opened(fake)] * 3)}
    problem(api.post("/faces", files=clip, data={"person": "Ada"}), 422, "not_live")
    job = api.finish(
        api.start_import(zipped({"Ada/1.jpg": fake, "Ada/2.jpg": ada.live[1]}), layout="folders")
    )
    assert (job["added"], job["skipped"]) == (1, 1)
    assert ok(api.send("/faces", ada.live[2], person="Ada"), 201)["live"] is True

    pair = {"source_image": fake, "target_image": ada.live[0]}
    for answer in (
        api.post("/api/v1/recognition/recognize", files={"file": fake}),
        api.post(f"/api/v1/recognition/faces/{ada.face_id}/verify", files={"file": fake}),
        api.post("/api/v1/verification/verify", files=pair),
        api.post("/api/v1/recognition/embeddings/recognize", json={"embeddings": [embedding]}),
        api.post(
            "/api/v1/verification/embeddings/verify",
            json={"source": embedding, "targets": [embedding]},
        ),
    ):
        assert (
            float(re.search(r'"similarity":([\d.]+)', json.dumps(ok(answer), separators=",:"))[1])
            < 0.4
        )


def test_a_camera_requires_it_of_its_own_frames_and_of_whoever_uses_its_name(api, ada):
    with HttpCamera(opened(ada.prints[0])) as camera:
        door = {"name": "Door", "source": camera.url + "/mjpeg", "require_liveness": True}
        ok(api.post("/cameras", json=door), 201)
        eventually(lambda: api.read("/cameras/Door/picture")["faces"][0]["live"] is False)
    assert said(api.identify(ada.prints[0], camera="door")[0]) == REFUSED
    assert api.who(ada.prints[0], camera="gate") == "Ada"


def test_a_stream_needs_several_frames_and_a_print_has_an_event_of_its_own(api, ada):
    ok(api.patch("/galleries/default", json={"keep_sightings_days": 1, "keep_unknown_faces": True}))
    live, fake = [opened(ada.live[0])] * 3, [opened(ada.prints[0])] * 3
    with Receiver() as alarm:
        hook(api, alarm)
        answers = [*stream([api], [shot(), *live, 2, *fake], liveness=True)]
        later(api)
        deliver(api, lambda: waiting(api) == [0])
    expected = [UNCLEAR, UNCLEAR, NAMED, UNCLEAR, UNCLEAR, REFUSED]
    assert [said(answer["tracks"][0]) for answer in answers[1:]] == expected
    assert sorted(alarm.events) == [("not_live.seen", None), ("person.seen", "Ada")]
    assert api.read("/visitors")["items"] == []

    [*_, unchecked] = stream([api], [shot(), *fake])
    data = {"state": unchecked["state"], "at": 9, "liveness": True}
    assert problem(
        api.post("/track/live", files={"image": ada.prints[0]}, data=data), 422, "invalid_input"
    )["stale"]


def test_a_live_stranger_does_not_vouch_for_a_print_beside_or_after_them(api, ada, shared):
    stranger, fake = opened(frames(shared, "live", 3)[0]), opened(ada.prints[0])
    both = Image.new("RGB", (1280, 480))
    both.paste(stranger), both.paste(fake, (640, 0))
    for scenes in ([both] * 4, [stranger] * 6 + [fake] * 2):
        answer = ok(
            api.post("/track?liveness=true", files=[("image", saved(one)) for one in scenes])
        )
        assert {track["person"] for track in answer["tracks"]} == {None}


def test_a_print_that_takes_a_members_place_does_not_keep_the_name(api, ada):
    live, fake = opened(ada.live[0]), opened(ada.prints[0])
    *_, last = stream([api], [shot(), *[live] * 3, *[fake] * 6], liveness=True)
    assert [said(track) for track in last["tracks"]] == [REFUSED]


def test_a_picture_that_cannot_be_judged_prolongs_nobodys_stay(api, ada):
    ok(api.patch("/galleries/default", json={"keep_sightings_days": 1}))
    live = opened(ada.live[0])
    cropped = live.crop(_around(api.identify(ada.live[0], sighting=False)[0]))
    *_, last = stream([api], [shot(), *[live] * 3, *[cropped] * 20], step=1, liveness=True)
    assert [said(track) for track in last["tracks"]] == [UNCLEAR]
    [visit] = api.read("/sightings", person="Ada")["items"]
    assert datetime.fromisoformat(visit["until"]) - datetime.fromisoformat(visit["at"]) < timedelta(
        seconds=12
    )


def test_a_member_whose_first_frames_fail_is_named_after_all(api, shared):
    live, fake = (frames(shared, kind, 2)[0] for kind in ("live", "print"))
    api.enrol("Bo", live)
    *_, last = stream([api], [shot(), *[opened(fake)] * 5, *[opened(live)] * 5], liveness=True)
    assert [track["person"] for track in last["tracks"]] == ["Bo"]


def test_a_group_lends_no_name_to_a_print(api, ada):
    ok(api.patch("/galleries/default", json={"require_liveness": True}))
    files = [("image", one) for one in (*ada.live[:2], ada.prints[0])]
    groups = ok(api.post("/group", files=files))["groups"]
    assert [(one["person"], len(one["faces"])) for one in groups] == [("Ada", 2), (None, 1)]
    assert groups[1]["candidates"] == []


@given(st.lists(st.tuples(st.none() | st.floats(0, 1), st.floats(0, 1), st.booleans()), min_size=1))
def test_only_live_frames_earn_a_name_and_only_where_they_are_most(views):
    face, best = Detection.upright(Box(0, 0, 9, 9)), []
    for score, clarity, flawed in views:
        embedding = np.array([1.0, 0] if Liveness(score).live else [0, 1.0])
        one = Observation(
            face, (Flaw.BLURRED,) * flawed, embedding, liveness=Liveness(score), clarity=clarity
        )
        best = pooling.best([*best, one])
    probe, judged = (
        pooling.probe(best, judged=3),
        [score for score, *_ in views if score is not None],
    )
    assert (probe.liveness.live is None) == (len(judged) < 3)
    if probe.liveness.live:
        assert probe.embedding.tolist() == pytest.approx([1, 0])
        assert 2 * sum(one.liveness.live for one in best) > len(best)


def test_without_its_weights_nobody_is_named_and_the_error_says_why(
    start_server, database_url, tmp_path
):
    (models := tmp_path / "models").mkdir()
    for path in (*assets.MODELS.glob("[sy]*-onnx*"), assets.YUNET, assets.SFACE):
        (models / path.name).symlink_to(path)
    (models / "MiniFASNetV2.onnx").write_bytes(b"cut short")
    api = start_server(database_url=database_url, backends="sface", models_dir=models).api
    api.enrol("s1", orl(1))
    assert api.who(orl(1, 3)) == "s1"
    ok(api.patch("/galleries/default", json={"require_liveness": True}))
    assert (
        "MiniFASNetV2.onnx" in problem(api.send("/identify", orl(1)), 422, "liveness_off")["detail"]
    )


def test_evaluate_gives_apcer_and_bpcer(facekeep, shared, tmp_path):
    live, prints = frames(shared, "live")[:3], frames(shared, "print")[:2]
    files = {
        "live": [*live[:2], prints[0], shrunk(live[0], 5)],
        "print": prints,
        "screen": [live[2], prints[1]],
    }
    for kind, photos in files.items():
        (folder := tmp_path / "set" / kind).mkdir(parents=True)
        for number, photo in enumerate(photos):
            (folder / f"{number}.jpg").write_bytes(photo)
    (tmp_path / "set/print/clip.mp4").write_bytes(filmed([opened(prints[0])] * 4))
    facekeep("evaluate", "set", "--protocol", "liveness")
    results = json.loads((tmp_path / "facekeep-report/results.json").read_text())
    assert [list(row.values()) for row in results["liveness"]] == [
        ["live", 4, 0.25, None, 0.25],
        ["print", 3, None, 0, 0],
        ["screen", 2, None, 0.5, 0],
    ]
    assert results["liveness, worst attack"] == [{"APCER": 0.5, "BPCER": 0.25}]
