"""Collections as offices keep them. In each, a number stands for a photo of that ORL person."""

from collections import Counter
from itertools import count

import pytest

from facekeep.imports import planning
from tests.support.client import ok, problem
from tests.support.photos import orl, zipped

CLEAR = {
    "named files": (
        {"Badges/Ann Lee.jpg": 1, "Badges/Bo.jpg": 2, "Badges/Cy.jpg": 3},
        ["Ann Lee", "Bo", "Cy"],
    ),
    "one named file": ({"Badges/Ann Lee.jpg": 1}, ["Ann Lee"]),
    "counted files": (
        {"Ann.jpg": 1, "Ann_2.jpg": 1, "Ann (3).jpg": 1, "Bo-1.jpg": 2},
        ["Ann"] * 3 + ["Bo"],
    ),
    "counters without a space": (
        {"Gym/Ann Lee1.jpg": 1, "Gym/Ann Lee2.jpg": 1, "Gym/Bo Ek1.jpg": 2, "Gym/Bo Ek2.jpg": 2},
        ["Ann Lee", "Bo Ek"] * 2,
    ),
    "first names and counters": (
        {"Ann1.jpg": 1, "Ann2.jpg": 1, "Bo1.jpg": 2, "Bo2.jpg": 2},
        ["Ann", "Bo"] * 2,
    ),
    "kinds of photo, and dates": (
        {
            "Gym/Ann Lee passport.jpg": 1,
            "Gym/Bo Ek 2021-05.jpg": 2,
            "Gym/2020 Cy Li (old) 2.jpg": 3,
        },
        ["Ann Lee", "Bo Ek", "Cy Li"],
    ),
    "dates of any kind": (
        {"Ann Lee May 2021.jpg": 1, "Bo Ek_20210503_102211.jpg": 2, "Cy Li 03.05.21.jpg": 3},
        ["Ann Lee", "Bo Ek", "Cy Li"],
    ),
    "names that only look like more": (
        {"Anna Pic.jpg": 1, "Bo Ek B7.jpg": 2, "Cy Li (IT).jpg": 3, "Theresa May 2021.jpg": 4},
        ["Anna Pic", "Bo Ek B7", "Cy Li (IT)", "Theresa May"],
    ),
    "namesakes with their birthdays": (
        {"Bo Ek 1970-01-02.jpg": 1, "Bo Ek 1985-03-04.jpg": 2},
        ["Bo Ek 1970-01-02", "Bo Ek 1985-03-04"],
    ),
    "shared first names": (
        {"Mary Ann Lee.jpg": 1, "Mary Ann Ek.jpg": 2},
        ["Mary Ann Ek", "Mary Ann Lee"],
    ),
    "staff numbers": ({"emp01.jpg": 1, "emp02.jpg": 2}, ["emp01", "emp02"]),
    "numbered staff": (
        {"E-1001.jpg": 1, "E-1002.jpg": 2, "E-1003.jpg": 3},
        ["E-1001", "E-1002", "E-1003"],
    ),
    "teams": (
        {"T/Red/Ann/1.jpg": 1, "T/Red/Bo/1.jpg": 2, "T/Blue/Cy/1.jpg": 3, "T/Blue/Di/1.jpg": 4},
        ["Ann", "Bo", "Cy", "Di"],
    ),
    "any depth": ({"Red/Ann/1.jpg": 1, "Red/Bo/1.jpg": 2, "Cy/1.jpg": 3}, ["Ann", "Bo", "Cy"]),
    "loose photos": (
        {"Office/Ann/1.jpg": 1, "Office/Bo/1.jpg": 2, "Office/IMG_0.jpg": 3, "Office/IMG_1.jpg": 4},
        ["Ann", "Bo"],
    ),
    "years": ({"Ann/2002/1.jpg": 1, "Ann/2003/1.jpg": 1}, ["Ann"] * 2),
    "albums": ({"Ann/Work/1.jpg": 1, "Ann/Home/1.jpg": 1, "Bo/1.jpg": 2}, ["Ann", "Ann", "Bo"]),
    "a stray": ({"Ann/a.jpg": 1, "Ann/b.jpg": 10, "Bo/c.jpg": 2}, ["Ann", "Ann", "Bo"]),
    "wrapped": ({"Staff Photos/w/Ann/1.jpg": 1, "docs/read.txt": 2}, ["Ann"]),
}
UNCLEAR = {
    "a heap": {"Party/IMG_1.jpg": 1, "Party/IMG_2.jpg": 2, "Party/IMG_3.jpg": 3},
    "heaps": {"Red/1.jpg": 1, "Red/2.jpg": 2, "Blue/1.jpg": 3, "Blue/2.jpg": 4},
    "one person's albums": {"Work/1.jpg": 1, "Home/1.jpg": 1, "Trip/1.jpg": 1},
    "either": {"Red/Ann Lee.jpg": 1, "Blue/Bo Ek.jpg": 2},
    "two people's heap": {f"Gym/{n}.jpg": 1 + n % 2 for n in range(8)},
    "no names": {"photos/1.jpg": 1, "photos/2.jpg": 1},
}


def archive(tree):
    photos = {person: count(1) for person in tree.values()}
    return zipped({path: orl(person, next(photos[person])) for path, person in tree.items()})


def post(api, packed, **fields):
    return api.post("/imports", files={"archive": packed}, data=fields)


def expected(api, packed, **fields):
    return {p["name"]: p["files"] for p in ok(post(api, packed, dry_run=True, **fields))["people"]}


@pytest.mark.parametrize("case", CLEAR)
def test_the_reading_that_fits_the_faces_is_taken(api, case):
    tree, people = CLEAR[case]
    assert expected(api, archive(tree)) == Counter(people)
    assert api.read("/galleries")["items"] == api.read("/jobs")["items"] == []
    job = api.finish(api.start_import(archive(tree)))
    assert (api.names(), job["people_made"]) == (sorted(set(people)), len(set(people)))


@pytest.mark.parametrize("case", UNCLEAR)
def test_where_no_reading_fits_nothing_is_stored_and_the_choices_are_named(api, case):
    refusal = problem(post(api, archive(UNCLEAR[case])), 422, "unclear_layout")
    assert "`depth` 1" in refusal["detail"]
    assert api.read("/galleries")["items"] == []
    assert expected(api, archive(UNCLEAR[case]), depth=1, force=True)


def test_the_owner_settles_what_the_faces_cannot(api):
    either = archive(UNCLEAR["either"])
    assert expected(api, either, layout="files") == {"Ann Lee": 1, "Bo Ek": 1}
    assert expected(api, either, layout="folders") == {"Red": 1, "Blue": 1}
    problem(post(api, archive(UNCLEAR["heaps"]), layout="folders"), 422, "unclear_layout")


@pytest.mark.parametrize("word", ["gym", "Reisepass"])
def test_a_word_that_may_be_no_part_of_the_names_is_asked_about(api, word):
    packed = archive({f"Ann Lee {word}.jpg": 1, f"Bo Ek {word}.jpg": 2})
    assert "not part of them" in problem(post(api, packed), 422, "unclear_layout")["detail"]
    assert set(expected(api, packed, layout="files")) == {f"Ann Lee {word}", f"Bo Ek {word}"}


def test_a_sample_finds_the_one_team_among_many_people(api, monkeypatch):
    monkeypatch.setattr(planning, "ALL_UP_TO", 5)
    tree = {f"P{n:02}/1.jpg": n for n in range(1, 36)} | {
        f"P07 interns/{x}/1.jpg": n for x, n in (("Ann", 36), ("Bo", 37))
    }
    assert {"Ann", "Bo", "P01"} < set(expected(api, archive(tree)))


def test_a_namesake_in_a_table_is_skipped_and_a_department_is_no_person(api):
    photos = {f"{n}.jpg": orl(n) for n in (1, 10, 2, 3)}
    table = b"path,person,Room\n1.jpg,Member,A\n10.jpg,Member,B\ngone.jpg,Cy,C\n"
    job = api.finish(api.start_import(zipped(photos | {"t.csv": table})))
    skipped = {
        file["path"]: file["code"] for file in api.read(f"/jobs/{job['id']}/skipped")["items"]
    }
    assert (skipped["10.jpg"], skipped["gone.jpg"], len(skipped)) == (
        "unlike_person",
        "not_found",
        4,
    )
    assert (job["added"], job["people_without_faces"]) == (1, ["Cy"])
    assert api.read("/people/Member")["metadata"] == {"Room": "A"}
    teams = zipped(photos | {"t.csv": b"path,team\n1.jpg,A\n10.jpg,A\n2.jpg,B\n3.jpg,B\n"})
    assert problem(post(api, teams), 422, "unclear_layout")["columns"] == ["path", "team"]
    assert (
        "several people"
        in problem(post(api, teams, person_column="team"), 422, "unclear_layout")["detail"]
    )


@pytest.mark.parametrize(
    ("encoding", "names"),
    [("cp866", ["Гость", "Хозяин"]), ("cp932", ["能勢", "能登"]), ("cp852", ["Dvořák", "Černý"])],
)
def test_names_in_another_code_page_are_asked_about_and_then_read_whole(api, encoding, names):
    raw = {"x": names[0].encode(encoding), "y": names[1].encode(encoding)}
    packed = archive({f"{x * len(raw[x])}/1.jpg": n for n, x in enumerate(raw, 1)})
    for letter, name in raw.items():
        packed = packed.replace(f"{letter * len(name)}/1".encode(), name + b"/1")
    offered = problem(post(api, packed), 422, "unclear_encoding")["encodings"]
    assert names in [one["names"] for one in offered if one["encoding"] == encoding]
    assert set(expected(api, packed, encoding=encoding)) == set(names)
    problem(post(api, packed, encoding="rot13"), 422, "invalid_input")


def test_unmarked_utf_8_needs_no_encoding(api):
    name = "Zoë".encode()
    assert expected(api, archive({"xxxx/1.jpg": 1}).replace(b"xxxx/1", name + b"/1")) == {"Zoë": 1}


def test_two_people_are_never_given_the_words_that_their_names_share(api):
    tree = {"Ann Lee.jpg": 1, "Ann Lee Rome.jpg": 1, "Bo Ek.jpg": 2, "Bo Ek Rome.jpg": 2}
    tree |= {"Juan Carlos Ortiz.jpg": 3, "Juan Carlos Diaz.jpg": 4}
    assert {"Juan Carlos Ortiz", "Juan Carlos Diaz"} <= expected(api, archive(tree)).keys()
