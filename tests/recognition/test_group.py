import base64

import pytest

from tests.support.client import ok, problem
from tests.support.clips import shot
from tests.support.oracle import dump
from tests.support.photos import orl, saved

WHO = [1, 2, 1, 3, 2, 1]
PHOTOS = [orl(person, 3 + number) for number, person in enumerate(WHO)]


def send(api, photos, path="/group", **fields):
    return api.post(path, files=[("image", photo) for photo in photos], data=fields)


def outline(answer):
    return [(g["person"], sorted(face["image"] for face in g["faces"])) for g in answer["groups"]]


def test_faces_are_sorted_into_people_most_frequent_first_and_nothing_is_stored(api, database):
    api.enrol_orl([2, 4])
    api.identify(orl(2))
    before = dump(database)
    answer = ok(send(api, [*PHOTOS, b"text", saved(shot())]))
    assert outline(answer) == [(None, [0, 2, 5]), ("s2", [1, 4]), (None, [3])]
    assert [(one["image"], one["code"]) for one in answer["skipped"]] == [(6, "bad_image")]
    assert dump(database) == before


def test_two_faces_in_one_photo_are_never_one_group_nor_one_name(api):
    api.enrol_orl([1, 2])
    groups = ok(send(api, [saved(shot((1, 20), (1, 300))), orl(1, 7)]))["groups"]
    assert sorted(len(group["faces"]) for group in groups) == [1, 2]
    assert sorted(str(group["reason"]) for group in groups) == ["None", "name_taken"]


def test_parts_give_what_one_request_would_on_any_replica(api, new_api):
    api.enrol_orl([2])
    photos = [b"text", *PHOTOS]
    parts = [ok(send(api, some, "/group/parts")) for some in (photos[:3], photos[3:])]
    joined = ok(new_api().post("/group", json={"part": [part["part"] for part in parts]}))
    assert joined == ok(send(api, photos))


@pytest.mark.parametrize("change", [{"backend": "facenet"}, {"gallery": "other"}, {}])
def test_a_part_that_is_altered_or_from_elsewhere_is_refused(api, change):
    ok(api.post("/galleries", json={"name": "other"}), 201)
    part = base64.b64decode(ok(send(api, PHOTOS[:1], "/group/parts"))["part"])
    part = part if change else part[:40] + bytes([part[40] ^ 1]) + part[41:]
    problem(api.post("/group", files={"part": part}, data=change), 422, "invalid_input")


def test_a_crop_can_be_enrolled_and_a_small_one_still_counts_as_small(api):
    small = saved(shot((2, 20)).reduce(4))
    groups = ok(send(api, [orl(1), small], crops=True))["groups"]
    good, poor = (base64.b64decode(group["faces"][0]["crop"]) for group in groups)
    api.enrol("Ada", good)
    assert api.who(orl(1, 3)) == "Ada"
    problem(api.send("/faces", poor, person="Bo"), 422, "poor_quality")
