import numpy as np
import pytest

from facekeep.matching.arrays import unit
from tests.support.client import ok, problem
from tests.support.oracle import assert_exact, embeddings
from tests.support.photos import orl


def findings(api):
    return api.read("/review")["items"]


def summary(api):
    return sorted((f["kind"], *sorted([f["person"], f["other_person"]])) for f in findings(api))


def dismiss(api, finding):
    return api.post("/dismissals", json={"finding": finding["id"]})


@pytest.fixture
def restored(api, new_api, new_database):
    def copy():
        target = new_api(url=new_database())
        ok(target.post("/restore", files={"archive": api.get("/export").content}))
        return target

    return copy


@pytest.mark.parametrize("backend", ["sface", "arcface", "facenet"])
def test_review_finds_a_duplicate_and_a_wrong_label(new_api, backend):
    api = new_api(backend)
    api.enrol_orl(range(1, 7), photos=(1, 2, 3))
    assert findings(api) == []
    api.enrol("twin", orl(2, 4), force=True)
    stray = api.enrol("s4", orl(5, 4), force=True)
    assert summary(api) == [("duplicate", "s2", "twin"), ("mislabelled", "s4", "s5")]
    assert [f["face_id"] for f in findings(api) if f["kind"] == "mislabelled"] == [stray["id"]]
    scores = api.read("/scores")
    assert np.median(scores["genuine"]) > np.median(scores["strangers"]) + 0.3


@pytest.mark.parametrize(("first", "second"), [(1, 1), (3, 1), (3, 3)])
def test_every_duplicate_is_offered_as_a_merge_until_it_is_mended(api, first, second):
    api.enrol_orl(range(1, 9), photos=range(1, first + 1))
    for person in range(1, 5):
        again = [api.enrol(f"t{person}", orl(person, 4 + n), force=True) for n in range(second)]
    expected = [("duplicate", f"s{person}", f"t{person}") for person in range(1, 5)]
    assert summary(api) == expected
    if second > 1:
        ok(api.patch(f"/faces/{again[0]['id']}", json={"person": "s4"}))
        assert summary(api) == expected
    ok(api.post("/merges", json={"person": "t4", "into": "s4"}))
    assert summary(api) == expected[:3]


@pytest.mark.parametrize(("own", "foreign"), [(1, 1), (3, 1), (3, 3)])
def test_a_name_that_holds_two_people_is_offered_as_a_split(api, own, foreign):
    api.enrol_orl([1, 2], photos=range(1, own + 1))
    added = [api.enrol("s1", orl(10, photo + 1), force=True) for photo in range(foreign)]
    assert added[0]["warnings"] == ["unlike_person"]
    [finding] = findings(api)
    assert (finding["kind"], finding["face_ids"]) == ("two_people", [face["id"] for face in added])
    split = {"face_ids": [*finding["face_ids"], "0" * 32], "person": "s10"}
    problem(api.post("/splits", json=split), 404, "not_found")
    assert api.names() == ["s1", "s2"]
    ok(api.post("/splits", json=split | {"face_ids": finding["face_ids"]}))
    assert (findings(api), api.who(orl(10, 5)), api.who(orl(1, 5))) == ([], "s10", "s1")
    assert_exact(api.service.database)


@pytest.mark.parametrize("seed", range(3))
def test_whoever_causes_a_warning_or_an_ambiguous_answer_is_listed(api, seed):
    """Among made-up families, whose members are as alike as anything from strangers to twins."""
    random, model = np.random.default_rng(seed), api.read("/me")["model"]
    families = embeddings(random, 8).repeat(2, axis=0)
    people = unit(families + random.uniform(0, 1.3, (16, 1)) * embeddings(random, 16))

    def photo_of(person):
        return unit(people[person] + 0.7 * embeddings(random, 1)[0])

    def listed():
        return {name for f in findings(api) for name in (f["person"], f["other_person"])}

    doubted = 0
    for person in random.integers(16, size=30):
        name = f"p{person if random.random() < 0.85 else random.integers(16)}"
        if api.enrol_embedding(name, photo_of(person), force=True)["warnings"]:
            doubted += 1
            assert name in listed()
    for person in range(16):
        probe = {"embedding": photo_of(person).tolist(), "model": model}
        [face] = ok(api.post("/identify", json=probe))["faces"]
        assert face["reason"] != "ambiguous" or face["candidates"][0]["person"] in listed()
    assert doubted


def test_twins_are_dismissed_for_good_and_may_go_on_enrolling(api, restored):
    api.enrol_orl([1, 2, 3])
    api.enrol("twin", orl(1, 3), force=True)
    problem(api.send("/faces", orl(1, 1), person="twin"), 409, "look_alike")
    [finding] = findings(api)
    ok(dismiss(api, finding), 204)
    problem(dismiss(api, finding), 404, "not_found")
    assert api.enrol("twin", orl(1, 1))["warnings"] == []
    api.enrol("other name", orl(1, 4), force=True)
    ok(api.post("/merges", json={"person": "twin", "into": "other name"}))
    assert findings(api) == findings(restored()) == []
    ok(api.delete("/people/s1"), 204)
    api.enrol("s1", orl(1, 5), force=True)
    assert summary(api) == [("duplicate", "other name", "s1")]


@pytest.mark.parametrize(("shown", "kind"), [(2, "mislabelled"), (10, "two_people")])
def test_a_face_that_is_confirmed_stays_so_until_it_moves(api, restored, shown, kind):
    api.enrol_orl([1, 2, 3], photos=(1, 2))
    odd = api.enrol("s1", orl(shown, 3), force=True)
    [finding] = findings(api)
    assert finding["kind"] == kind
    ok(dismiss(api, finding), 204)
    assert findings(api) == findings(restored()) == []
    ok(api.patch(f"/faces/{odd['id']}", json={"person": "s3"}))
    assert [finding["face_ids"] for finding in findings(api)] == [[odd["id"]]]
