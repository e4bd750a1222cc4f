import pytest
from PIL import ImageFilter

from facekeep.workflows.live import shares
from tests.support.client import ok, problem
from tests.support.clips import shot
from tests.support.photos import saved


def stream(apis, frames, step=0.25):
    """Each frame's answer, from each replica in turn."""
    state = {}
    for number, frame in enumerate(frames):
        api, fields = apis[number % len(apis)], {"at": number * step} | state
        answer = ok(api.post("/track/live", files={"image": saved(frame)}, data=fields))
        state = {"state": answer["state"]}
        yield answer


def test_a_track_goes_on_from_one_replica_to_another(api, new_api):
    api.enrol_orl([1, 2])
    poor = shot((1, 100)).filter(ImageFilter.GaussianBlur(4.5))
    frames = [poor, shot((1, 100)), shot(), shot((1, 120), (5, 300)), shot((1, 140))]
    answers = [answer["tracks"] for answer in stream([api, new_api()], frames)]
    people = [sorted((track["person"] for track in tracks), key=str) for tracks in answers]
    assert people == [[None], ["s1"], [], [None, "s1"], ["s1"]]
    assert (answers[-1][0]["id"], answers[-1][0]["end"]) == (answers[1][0]["id"], 1)


def test_a_stranger_who_stays_is_asked_about_ever_more_seldom_and_strictly(api):
    api.enrol_orl([1, 2])
    cuts = [answer["tracks"][0]["threshold"] for answer in stream([api], [shot((5, 100))] * 20)]
    assert cuts == sorted(cuts)
    assert len(set(cuts)) == 5  # at 1, 2, 4, 8 and 16 frames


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
