"""Turned and masked views, clips, and how well a person is enrolled."""

import json
from itertools import pairwise

import pytest
from PIL import Image, ImageFilter
from sqlalchemy import text

from tests.support.client import ok, problem
from tests.support.clips import filmed, shot
from tests.support.photos import orl, saved, scene, zipped


@pytest.fixture(scope="module")
def cfp(shared, vision):
    """Two people's frontal photos, and those of their profiles that are only turned."""

    def of(person):
        photos = {f.name: f.read_bytes() for f in sorted((shared / "cfp" / person).iterdir())}
        seen = {name: vision.observe(data) for name, data in photos.items()}
        flaws = {
            name: faces[0].flaws if len(faces) == 1 else ("odd",) for name, faces in seen.items()
        }
        frontal = [photos[n] for n in photos if "frontal" in n and not flaws[n]]
        return frontal, [photos[n] for n in photos if flaws[n] == ("turned_away",)]

    found = (of(f"{number:03}") for number in range(1, 12))
    return [own for own in found if len(own[0]) > 2 and len(own[1]) > 1][:2]


def turning(person, left=150):
    """ORL's photos of one person differ in pose. Each blends into the next, as in a slow turn."""
    views = [scene((480, 240), (orl(person, n), left, 40, 1.3)) for n in (1, 3, 5, 7)]
    pairs = pairwise(views)
    return [
        Image.blend(a, b, share)
        for a, b in pairs
        for share in (0, 0.2, 0.3, 0.4, 0.45, 0.5, 0.55, 0.6, 0.7, 0.8)
    ]


def enrol_clip(api, frames, **fields):
    return api.post(
        "/faces", files={"video": filmed(frames, rate=4)}, data={"person": "Ada"} | fields
    )


def test_a_turned_view_needs_a_good_face_of_the_same_person_first(api, cfp):
    (frontal, turned), (other, _) = cfp
    problem(api.send("/faces", turned[0], person="Ada"), 422, "poor_quality")
    for photo in frontal[:3]:
        api.enrol("Ada", photo)
    api.enrol("Bob", other[0])
    assert api.send("/faces", turned[0], person="Bob").status_code == 409
    before = api.identify(turned[1])[0]["score"]
    face = api.enrol("Ada", turned[0])
    assert (face["flaws"], face["warnings"]) == (["turned_away"], [])
    [after] = api.identify(turned[1])
    assert (after["person"], after["score"] > before) == ("Ada", True)


def test_an_import_takes_turned_views_only_beside_a_good_face(api, cfp):
    (frontal, turned), (_, others) = cfp
    files = {"Ada/1.jpg": turned[0], "Ada/2.jpg": frontal[0], "Ada/3.jpg": frontal[1]}
    archive = zipped(files | {"Bob/1.jpg": others[0]})
    job = api.finish(api.start_import(archive, layout="folders"))
    assert (job["added"], job["warnings"], api.names()) == (3, 0, ["Ada"])
    assert [one["code"] for one in api.read(f"/jobs/{job['id']}/skipped")["items"]] == [
        "poor_quality"
    ]


def test_most_real_masks_are_found_and_their_wearers_named(api, shared):
    masked = []
    for folder in sorted((shared / "masks").iterdir()):
        for file in sorted(folder.glob("bare*")):
            api.enrol(folder.name, file.read_bytes(), face="center", force=True)
        masked += [(folder.name, file.read_bytes()) for file in folder.glob("masked*")]
    faces = [(name, face) for name, data in masked for face in api.identify(data, face="center")]
    assert sum("covered" in face["flaws"] for _, face in faces) > 0.8 * len(faces)
    assert sum(face["person"] == name for name, face in faces) >= 0.8 * len(masked)
    assert {face["person"] in (name, None) for name, face in faces} == {True}


def test_a_clip_gives_a_few_different_views_and_sending_it_again_adds_none(api):
    first = ok(enrol_clip(api, turning(1)), 201)
    assert 1 <= len(first["further_face_ids"]) <= 4
    again = ok(enrol_clip(api, turning(1)))
    assert (again["id"], again["further_face_ids"]) == (first["id"], first["further_face_ids"])
    assert api.read("/people/Ada")["faces"] == 1 + len(first["further_face_ids"])
    assert api.who(orl(1, 9)) == "Ada"
    assert ok(enrol_clip(api, [shot((2, 100))] * 8, person="Bob"), 201)["further_face_ids"] == []
    problem(enrol_clip(api, turning(2)), 409, "look_alike")


@pytest.mark.parametrize("together", [True, False])
def test_a_clip_of_several_people_asks_which(api, together):
    apart = [shot((1, 100))] * 6 + [shot((2, 100))] * 6
    frames = [shot((1, 20), (2, 300))] * 8 if together else apart
    refusal = problem(enrol_clip(api, frames), 422, "several_faces")
    assert (len(refusal["boxes"]), api.names()) == (2, [])
    at, box = max(
        zip(refusal["times"], refusal["boxes"], strict=True), key=lambda p: (p[1]["x"] > 200, p[0])
    )
    ok(enrol_clip(api, frames, at=at, face=f"{box['x'] + 30},{box['y'] + 30}"), 201)
    assert [api.who(orl(person, 4)) for person in (1, 2)] == [None, "Ada"]


def test_a_cut_to_a_relative_is_another_person(api, shared):
    photos = [(shared / f"cases/{name}.jpg").read_bytes() for name in ("parent", "child")]
    frames = [scene((480, 320), (photo, 120, 40, 1)) for photo in photos for _ in range(12)]
    problem(enrol_clip(api, frames), 422, "several_faces")
    assert ok(enrol_clip(api, frames, at=0), 201)["further_face_ids"] == []


@pytest.mark.parametrize("blur", [2.5, 3.5, 4.5])
def test_a_blurred_cut_to_a_relative_enrols_only_one_of_them(api, shared, blur):
    photos = [(shared / f"cases/{name}.jpg").read_bytes() for name in ("parent", "child")]
    one, other = (scene((480, 320), (photo, 120, 40, 1)) for photo in photos)
    between = [frame.filter(ImageFilter.GaussianBlur(blur)) for frame in (one, other)]
    face = ok(enrol_clip(api, [one] * 8 + between + [other] * 8, at=0), 201)
    assert face["further_face_ids"] == []


def test_a_hand_or_a_nod_in_a_real_clip_is_no_other_person(api, shared):
    for number, file in enumerate(
        [*shared.glob("clips/signer-[bc]/*"), shared / "cases/one-man.mp4"]
    ):
        fields = {"person": "Ada", "gallery": f"clip-{number}"}
        ok(api.post("/faces", files={"video": file.read_bytes()}, data=fields), 201)


def test_dark_skin_in_warm_light_is_no_mask(api, shared):
    assert api.enrol("Ada", (shared / "cfp/008/frontal-1.jpg").read_bytes())["flaws"] == []


def test_bad_clips_and_options_are_explained(api):
    problem(enrol_clip(api, [shot()] * 4), 422, "no_face")
    problem(enrol_clip(api, [shot((1, 100))] * 4, at=60), 422, "no_face")
    problem(api.post("/faces", files={"video": b"text"}, data={"person": "A"}), 422, "bad_video")
    problem(api.send("/faces", orl(1), person="A", at=1), 422, "invalid_input")
    assert api.names() == []


def test_the_command_enrols_from_a_clip(api, facekeep, tmp_path):
    (tmp_path / "ada.mp4").write_bytes(filmed(turning(1), rate=4))
    (tmp_path / "two.mp4").write_bytes(filmed([shot((2, 20), (3, 300))] * 4))
    assert "Would enrol" in facekeep("enrol", "ada.mp4", "--person", "Ada", "--dry-run")
    assert api.names() == []
    [result] = json.loads(facekeep("enrol", "ada.mp4", "--person", "Ada", "--json"))["files"]
    assert api.read("/people/Ada")["faces"] == result["views"] > 1
    assert "--at" in facekeep("enrol", "two.mp4", "--person", "Bob", "--json", status=3)
    facekeep("enrol", "two.mp4", "--person", "Bob", "--at", "0", "--face", "360,120")
    assert api.who(orl(3, 4)) == "Bob"
    assert "--person" in facekeep("enrol", "ada.mp4", status=2)


def test_a_group_s_crops_are_all_enrolled(api, facekeep, tmp_path):
    (tmp_path / "photos").mkdir()
    for number in range(1, 9):
        size = 0.55 + number / 20  # about the smallest that is enrolled, and close together
        placed = (orl(1, number), 40, 40, size), (orl(2, number), 40 + round(70 * size), 40, size)
        (tmp_path / f"photos/{number}.png").write_bytes(saved(scene((300, 220), *placed)))
    facekeep("group", "photos")
    written = len([*(tmp_path / "unknown-people").glob("*/*.jpg")])
    facekeep("enrol", "unknown-people")
    assert len(api.read("/faces")["items"]) == written > 0


def test_each_person_says_what_would_help_most(api, cfp, database):
    (frontal, turned), _ = cfp

    def advice():
        [listed] = api.read("/people")["items"]
        assert listed["enrolment"] == api.read("/people/Ada")["enrolment"]
        return tuple(listed["enrolment"].values())

    ok(api.post("/people", json={"name": "Ada"}), 201)
    said = [advice()]
    for photo in (*frontal[:3], turned[0]):
        api.enrol("Ada", photo)
        said.append(advice())
    with database.connect() as connection:
        connection.execute(text("UPDATE faces SET created_at = now() - interval '3 years'"))
    assert [*said, advice()] == [
        *((level, "another_photo") for level in ("none", "weak", "fair")),
        *(("good", "side_view"), ("good", None), ("fair", "newer_photo")),
    ]


def test_naming_a_visit_in_profile_names_the_next_such_visit(api, shared):
    api.enrol("Ada", (shared / "cfp/011/frontal-1.jpg").read_bytes())
    settings = {"keep_sightings_days": 1, "keep_unknown_faces": True, "stranger_rate": 0.001}
    ok(api.patch("/galleries/default", json=settings))
    assert api.who(photo := (shared / "cfp/011/profile-1.jpg").read_bytes()) is None
    [sighting] = api.read("/sightings", unknown=True)["items"]
    ok(api.post("/visitors/name", json={"sighting_ids": [sighting["id"]], "person": "Ada"}))
    assert api.who(photo) == "Ada"
