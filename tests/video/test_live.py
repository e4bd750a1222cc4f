import av
import pytest
from PIL import Image, ImageFilter

from facekeep.video.error_budget import shares
from tests.support.client import ok, problem
from tests.support.clips import shot
from tests.support.photos import orl, saved, scene
from tests.support.visits import events, stream, walk


def blurred(frame):
    return frame.filter(ImageFilter.GaussianBlur(4.5))


@pytest.fixture(params=["alone", "with a webhook"])
def watched(request, api):
    """Whether the visits are held by the caller or by the database, the events are the same."""
    api.enrol_orl([1, 2])
    if request.param != "alone":
        ok(api.post("/webhooks", json={"url": "http://127.0.0.1:9/"}), 201)
    return api


def test_a_visit_goes_on_from_one_replica_to_another(watched, new_api):
    frames = [shot(), blurred(shot((1, 100))), shot((1, 100)), shot()]
    frames += [shot((1, 120), (5, 300)), shot((1, 140)), 4, shot()]
    answers = [*stream([watched, new_api()], frames)]
    people = [[track["person"] for track in answer["tracks"]] for answer in answers]
    assert people == [[], [None], ["s1"], [], ["s1", None], ["s1"], []]
    first, last = (answers[number]["tracks"][0] for number in (1, 5))
    assert (last["id"], last["visit"], last["end"]) == (first["id"], first["visit"], 1.25)
    assert events(answers) == ["s1", "unknown"]


def test_whoever_comes_back_is_one_visit_until_the_gap_has_passed(watched):
    frames = [shot(), *walk(1, 2), *walk(5, 2), 20, *walk(1, 2), *walk(5, 2), 40, *walk(1, 2)]
    assert events(stream([watched], frames)) == ["s1", "unknown", "s1"]


def test_a_portrait_is_nobodys_visit_and_takes_no_name(watched):
    frames = [shot((1, 350))] * 3 + [shot((1, 350), (1, 10 * step)) for step in range(6)]
    answers = [*stream([watched], [*frames, 20, shot((1, 350))])]
    assert [track["visit"] for track in answers[2]["tracks"]] == [None]
    [member], [picture] = answers[-2]["tracks"], answers[-2]["ignored"]
    assert (member["person"], member["box"]["x"] < 200 < picture["box"]["x"]) == ("s1", True)
    assert events(answers) == ["s1"]


def test_a_still_face_that_was_there_from_the_start_counts_once_it_leaves(watched):
    assert events(stream([watched], [shot((2, 100))] * 2 + [shot()] * 4, step=1)) == ["s2"]


def test_a_screen_stops_raising_events(watched):
    frames = [frame for person in range(5, 15) for frame in walk(person, 2, 200)]
    answers = [*stream([watched], [shot(), *frames, 4, shot()], step=1)]
    assert 1 <= len(events(answers)) <= 5
    assert [one["kind"] for one in answers[-1]["ignored"]] == ["screen"]


def test_a_screen_hides_neither_a_member_nor_someone_in_front_of_it(api):
    api.enrol_orl([1])
    screen = [frame for person in range(5, 12) for frame in walk(person, 2, 200)]
    size = shot().size
    near = [scene(size, (orl(20), 150 + 8 * step, 10, 2.6)) for step in range(3)]
    frames = [shot(), *screen, 60, *walk(1, 2, 200), 5, *near, 20, shot()]
    answers = [*stream([api], frames, step=1)]
    assert answers[-1]["ignored"]
    assert events(answers[1 + len(screen) :]) == ["s1", "unknown"]


def test_someone_who_looks_about_is_no_screen(api, shared):
    photos = sorted((shared / "cfp/001").iterdir())
    frontal, profile = ([p for p in photos if ("profile" in p.name) == side] for side in (0, 1))
    turns = [file for pair in zip(frontal, profile, strict=False) for file in pair]
    frames = [Image.open(file).convert("RGB").resize((200, 240)) for file in turns]
    answers = stream([api], [shot(), *(frame for frame in frames for _ in range(2))])
    assert not any(answer["ignored"] for answer in answers)


def test_a_queue_at_one_spot_is_no_screen(watched):
    queue = ([shot((person, left)) for left in (200, 225, 230)] for person in (5, 7, 8, 9, 10, 2))
    frames = [frame for own in queue for frame in (shot(), *own)]
    assert len(events(stream([watched], [*frames, 20, shot()], step=0.5))) == 6


def test_someone_who_stands_still_beside_a_member_is_not_lost(api):
    api.enrol_orl([1])
    ok(api.patch("/galleries/default", json={"keep_sightings_days": 1, "keep_unknown_faces": True}))
    frames = [shot((5, 350), (1, 30 * step)) for step in range(3)]
    assert events(stream([api], [*frames, 4, shot()], step=1)) == ["s1", "unknown"]
    assert api.read("/sightings", outcome="unknown")["items"][0]["has_crop"]
    burst = api.post("/track", files=[("image", saved(frame)) for frame in frames])
    assert len(ok(burst)["tracks"]) == 2


def test_a_child_does_not_inherit_their_parents_name(api, shared):
    photos = {name: shared / f"cases/{name}.jpg" for name in ("parent", "child")}
    for name, file in photos.items():
        api.enrol(name, file.read_bytes(), force=True)
    parent, child = (Image.open(file) for file in photos.values())
    answers = stream([api], [shot(), parent, parent, 20, child, child])
    assert events(answers) == ["parent", "child"]
    poor = [one.resize((170, 170)).filter(ImageFilter.GaussianBlur(2)) for one in (parent, child)]
    assert events(stream([api], [shot(), *poor], step=1)) == ["parent", "child"]
    burst = api.post("/track", files=[("image", file.read_bytes()) for file in photos.values()])
    assert [track["person"] for track in ok(burst)["tracks"]] == ["parent", "child"]


@pytest.mark.parametrize(("clip", "ignored"), [("one-man", 0), ("wall-photo", 1)])
def test_one_person_in_a_real_clip_is_one_entry(api, shared, clip, ignored):
    api.enrol("A", (shared / "cases/enrol-a.jpg").read_bytes())
    answer = ok(api.post("/track", files={"video": (shared / f"cases/{clip}.mp4").read_bytes()}))
    assert (len(answer["tracks"]), len(answer["ignored"])) == (1, ignored)


def test_a_member_who_throws_their_head_back_is_one_named_visit(api, shared):
    file = shared / "cases/one-man.mp4"
    with av.open(file) as clip:
        frames = [frame.to_image() for frame in clip.decode(video=0)]
        rate = float(clip.streams.video[0].average_rate)
    api.enrol("A", saved(frames[0]))
    [visit] = ok(api.post("/track", files={"video": file.read_bytes()}))["tracks"]
    assert (visit["person"], visit["end"] > 1) == ("A", True)
    assert events(stream([api], [*frames[:: round(rate / 4)], 40, shot()])) == ["A"]
    for apart, first in ((round(rate / 3.4), 1), (round(rate / 2), 0), (round(rate / 2), 2)):
        sent = [shot(), *frames[first::apart], 40, shot()]
        said = events(stream([api], sent, step=apart / rate))
        assert said in (["A"], ["A", "unclear"])


def test_all_the_questions_about_a_track_add_up_to_the_stranger_rate():
    total = sum(1 / shares(n, flawed) for n in range(1, 10_000) for flawed in (False, True))
    assert 0.999 < total <= 1


def test_the_state_does_not_grow_with_the_stream(api):
    frames = [shot((person, 100)) for person in range(1, 21)]
    sizes = [len(answer["state"]) for answer in stream([api], frames, step=20)]
    assert max(sizes[10:]) == pytest.approx(sizes[3], rel=0.1)


def test_times_must_match_the_frames_and_run_forwards(api):
    frames = [("image", saved(shot()))] * 2
    for times in ([1], [2, 1]):
        problem(api.post("/track/live", files=frames, data={"at": times}), 422, "invalid_input")
