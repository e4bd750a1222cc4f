import csv
import io
import json
import zipfile

import pytest
from PIL import ImageFilter

from facekeep.events import tasks
from tests.support.client import ok, problem
from tests.support.clips import filmed, shot
from tests.support.oracle import dump
from tests.support.photos import orl, saved, scene
from tests.support.visits import just_seen, later

KEPT = ("sightings", "unknown_faces", "visits", "deliveries")


def keep(api, days=30, **more):
    return ok(api.patch("/galleries/default", json={"keep_sightings_days": days} | more))


def log(api, **query):
    return api.read("/sightings", **query)["items"]


def who(api, **query):
    return [sighting["person"] for sighting in log(api, **query)]


def blurred(person):
    return saved(shot((person, 100)).filter(ImageFilter.GaussianBlur(4.5)))


@pytest.fixture
def api(api):
    api.enrol_orl([1, 2])
    api.identify(orl(1))
    return api


def test_by_default_nothing_about_a_probe_is_stored(api, database):
    before = dump(database)
    api.identify(orl(1, 3), camera="door")
    api.identify(orl(5))
    ok(api.post("/track", files={"video": filmed([shot((5, 20))])}))
    assert log(api) == []
    assert dump(database) == before


def test_frames_of_one_visit_are_one_sighting_on_any_replica(api, new_api, database):
    keep(api)
    key = api.new_key("identify", "default")
    kiosks = [api, new_api()]
    for photo in (3, 4, 5, 6):
        kiosk = kiosks[photo % 2]
        just_seen(api)
        for person in (2, 5):
            ok(
                kiosk.post(
                    "/identify",
                    files={"image": orl(person, photo)},
                    headers={"X-API-Key": key["key"]},
                )
            )
    stranger, member = log(api)
    assert (stranger["person"], stranger["reason"], stranger["has_crop"]) == (
        None,
        "below_threshold",
        False,
    )
    assert (member["person"], member["key"], member["confidence"] > 0.99) == ("s2", key["id"], True)
    assert member["at"] < member["until"] == api.read("/people/s2")["last_seen"]
    assert dump(database)["unknown_faces"] == ""
    later(api)
    api.identify(orl(2, 3))
    assert who(api) == ["s2", None, "s2"]


def test_two_strangers_and_two_cameras_are_kept_apart(api):
    keep(api)
    for camera in ("door", "yard"):
        for photo in (1, 2, 3):
            api.identify(orl(5, photo), camera=camera)
            api.identify(orl(7, photo), camera=camera)
    assert [one["camera"] for one in log(api)] == ["yard", "yard", "door", "door"]


@pytest.mark.parametrize("as_clip", [False, True])
def test_a_members_poor_frames_leave_no_unknown_sighting(api, as_clip):
    keep(api, keep_unknown_faces=True)
    frames = [blurred(1), blurred(1), saved(shot((1, 100))), blurred(1)]
    assert api.identify(frames[0], sighting=False)[0]["reason"] == "poor_quality"
    if as_clip:
        ok(api.post("/track", files=[("image", frame) for frame in frames]))
    for frame in () if as_clip else frames:
        api.identify(frame)
    assert who(api) == ["s1"]


def test_a_stranger_just_before_or_beside_a_member_is_not_taken_for_them(api):
    keep(api)
    api.identify(orl(5), camera="before")
    api.identify(orl(1, 3), camera="before")
    beside = shot((5, 300)).filter(ImageFilter.GaussianBlur(4))
    beside.paste(shot((1, 20)).crop((0, 0, 200, 240)))
    assert len(api.identify(saved(beside), camera="beside")) == 2
    api.identify(orl(1, 3), camera="beside")
    assert [sorted(who(api, camera=c), key=str) for c in ("before", "beside")] == [[None, "s1"]] * 2


def test_the_log_is_filtered_paged_and_exported(api):
    keep(api)
    ok(api.patch("/people/s2", json={"name": "=cmd()"}))
    for person, camera in ((1, "door"), (2, "door"), (5, "yard"), (1, "@yard")):
        later(api, "1 hour")
        api.identify(orl(person, 3), camera=camera)
    api.identify(orl(2, 3), sighting=False)
    api.identify(orl(2, 3), policy="paper")
    times = [one["at"] for one in log(api)]
    assert who(api) == ["s1", None, "=cmd()", "s1"]
    assert (who(api, person="S1"), who(api, camera="door")) == (["s1"] * 2, ["=cmd()", "s1"])
    assert who(api, since=times[2], before=times[0]) == [None, "=cmd()"]
    assert who(api, unknown=True) == who(api, outcome="unknown") == [None]
    assert (who(api, outcome="unclear"), len(who(api, outcome="named"))) == ([], 3)
    assert who(api, cursor=api.read("/sightings", limit=3)["next_cursor"]) == ["s1"]
    rows = list(
        csv.DictReader(io.StringIO(api.get("/sightings/export").content.decode("utf-8-sig")))
    )
    assert [(row["person"], row["camera"]) for row in rows[::2]] == [
        ("s1", "'@yard"),
        ("'=cmd()", "door"),
    ]


def test_sightings_expire_on_time(api, database):
    keep(api, 2, keep_unknown_faces=True)
    api.identify(orl(5))
    later(api, "1 day")
    api.identify(orl(1, 3))
    later(api, "1 day")
    assert who(api) == ["s1"]
    tasks.expire(api.service.database)
    tasks.end_visits(api.service.database, api.recorder)
    assert [len(dump(database)[table].splitlines()) for table in KEPT] == [1, 0, 0, 0]


@pytest.mark.parametrize("end", ["switch off", "erase the gallery"])
def test_all_goes_with_the_log(api, database, end):
    keep(api, keep_unknown_faces=True)
    api.identify(orl(5))
    assert log(api)[0]["has_crop"]
    api.identify(orl(7))
    if end == "switch off":
        assert not keep(api, 0)["keep_unknown_faces"]
    else:
        ok(api.delete("/galleries/default"), 204)
    assert not any(dump(database)[table] for table in KEPT)


def test_unknown_faces_are_a_second_choice(api, database):
    problem(
        api.patch("/galleries/default", json={"keep_unknown_faces": True}), 422, "invalid_input"
    )
    keep(api, keep_unknown_faces=True)
    api.identify(saved(shot((1, 20), (5, 300))))
    assert {one["person"]: one["has_crop"] for one in log(api)} == {"s1": False, None: True}
    keep(api, keep_unknown_faces=False)
    assert (len(log(api)), dump(database)["unknown_faces"]) == (2, "")


def test_sightings_follow_their_person_are_in_their_export_and_go_with_them(api):
    keep(api)
    for person in (1, 2):
        api.identify(orl(person, 3), camera=f"gate {person}")
    [face] = api.read("/faces", person="s1")["items"]
    assert who(api) == ["s2", "s1"]
    ok(api.patch(f"/faces/{face['id']}", json={"person": "Ada"}))
    ok(api.post("/merges", json={"person": "s2", "into": "Ada"}))
    assert who(api) == ["Ada", "Ada"]
    dossier = zipfile.ZipFile(io.BytesIO(api.get("/dossiers/Ada").content))
    assert len(json.loads(dossier.read("data.json"))["sightings"]) == 2
    assert b"gate 2" in dossier.read("about.txt")
    assert api.who(orl(1), camera="late") == "Ada"
    ok(api.delete("/people/Ada"), 204)
    assert log(api) == []


def test_a_wrong_name_is_corrected(api):
    keep(api)
    api.identify(orl(1, 3))
    path = f"/sightings/{log(api)[0]['id']}"
    problem(api.patch(path, json={"person": "typo"}), 404, "not_found")
    assert ok(api.patch(path, json={"person": "s2"}))["confidence"] is None
    assert (who(api), api.read("/people/s1")["last_seen"]) == (["s2"], None)
    assert ok(api.patch(path, json={"person": None}))["reason"] == "corrected"


@pytest.mark.parametrize("backend", ["sface", "rsc"])
def test_the_inbox_groups_visitors_and_one_step_deals_with_each(api, backend):
    keep(api, keep_unknown_faces=True)
    for person, photo in ((5, 1), (7, 1), (5, 2), (8, 1), (5, 3), (7, 2)):
        api.identify(orl(person, photo), backend=backend)
        later(api)
    visitors = [[one["id"] for one in v["sightings"]] for v in api.read("/visitors")["items"]]
    assert [*map(len, visitors)] == [3, 2, 1]
    named, stranger, forgotten = ({"sighting_ids": ids} for ids in visitors)
    problem(api.post("/visitors/name", json=named | {"person": "s1"}), 409, "unlike_person")
    ok(api.post("/visitors/name", json=named | {"person": "Eve"}))
    ok(api.post("/visitors/stranger", json=stranger), 204)
    ok(api.post("/visitors/forget", json=forgotten), 204)
    assert who(api) == [None, "Eve", "Eve", None, "Eve"]
    assert api.who(orl(5, 4)) == "Eve"
    assert api.identify(orl(7, 3))[0]["reason"] == "known_stranger"
    assert api.read("/visitors")["items"] == []


def test_the_log_and_webhooks_come_back_from_an_archive(api, new_api, new_database):
    keep(api, keep_unknown_faces=True)
    api.identify(saved(shot((1, 20), (5, 300))), camera="door")
    [unknown] = log(api, unknown=True)
    hook = ok(api.post("/webhooks", json={"url": "http://localhost/hook"}), 201)

    def everything(service):
        crop = service.get(f"/sightings/{unknown['id']}/crop").content
        return log(service), service.read("/visitors"), service.read("/webhooks"), crop

    target, before = new_api(url=new_database()), everything(api)
    ok(target.post("/restore", files={"archive": api.get("/export").content}))
    assert everything(target) == before
    assert hook["secret"] in dump(target.service.database)["receivers"]
    alone = api.get("/export", params={"gallery": "default"}).content
    ok(api.post("/restore", files={"archive": alone}, data={"replace": True}))
    assert everything(api) == before


def test_a_members_unnamed_frames_keep_their_visit_going(api):
    keep(api)
    api.identify(orl(1, 3))
    [before] = log(api)
    ok(api.patch("/galleries/default", json={"stranger_rate": 0.001}))
    api.enrol("Twin", orl(1), force=True)
    assert api.identify(orl(1, 3))[0]["reason"] == "ambiguous"
    [after] = log(api)
    assert (after["person"], after["until"] > before["until"]) == ("s1", True)


def test_a_member_does_not_erase_a_blurred_stranger(api):
    keep(api, keep_unknown_faces=True)
    api.identify(blurred(7))
    later(api, "5 seconds")
    api.identify(saved(shot((2, 100))))
    assert who(api) == ["s2", None]
    assert [one["has_crop"] for one in log(api, outcome="unclear")] == [True]


def test_last_seen_is_the_latest_of_two_cameras(api):
    keep(api)
    for camera in ("door", "hall", "door"):
        api.identify(orl(1, 3), camera=camera)
    assert api.read("/people/s1")["last_seen"] == log(api, camera="door")[0]["until"]


def test_a_known_stranger_has_a_visit_of_their_own(api):
    keep(api, keep_unknown_faces=True)
    api.identify(orl(7), camera="earlier")
    ok(api.post("/visitors/stranger", json={"sighting_ids": [log(api)[0]["id"]]}), 204)
    api.identify(orl(5), camera="door")
    api.identify(orl(7, 3), camera="door")
    seen = [(one["reason"], one["has_crop"]) for one in log(api, camera="door")]
    assert seen == [("known_stranger", False), ("below_threshold", True)]


def test_a_time_may_have_any_offset(api):
    assert log(api, since="2027-01-01T00:00:00+23:00") == []
    ok(api.patch("/people/s1", json={"expires_at": "2099-01-01T00:00:00+23:00"}))
    problem(api.get("/sightings", params={"since": "0001-01-01T00:00+05:00"}), 422, "invalid_input")


def test_after_a_restart_a_later_stranger_is_not_taken_for_the_last(api, new_api):
    keep(api)
    api.identify(orl(5))
    later(api, "10 seconds")
    (restarted := new_api()).identify(orl(7))
    assert who(restarted) == [None, None]


def test_dealing_with_someone_who_is_still_in_view_begins_no_second_visit(api):
    keep(api, keep_unknown_faces=True)
    people = {"name": 5, "stranger": 7, "forget": 8, "correct": 1}
    for camera, person in people.items():
        api.identify(orl(person), camera=camera)
    ids = {one["camera"]: one["id"] for one in log(api)}
    for step, more in {"name": {"person": "Eve"}, "stranger": {}, "forget": {}}.items():
        assert api.post(f"/visitors/{step}", json={"sighting_ids": [ids[step]]} | more).is_success
    ok(api.patch(f"/sightings/{ids['correct']}", json={"person": None}))
    for camera, person in people.items():
        api.identify(orl(person), camera=camera)
    assert [(one["camera"], one["person"], one["confidence"]) for one in log(api)] == [
        ("correct", None, None),
        ("stranger", None, None),
        ("name", "Eve", None),
    ]


def test_a_member_in_a_real_mask_is_seldom_called_unknown(api, shared):
    found = []
    for folder in sorted((shared / "masks").glob("*/")):
        plain = sorted(set(folder.iterdir()) - (masked := set(folder.glob("masked*"))))
        if masked and api.send("/faces", plain[0].read_bytes(), person=folder.name).is_success:
            found += [face for one in masked for face in api.identify(one.read_bytes())[:1]]
    assert len(found) > 30
    assert sum(face["outcome"] == "unknown" for face in found) <= 2


def test_a_place_is_found_in_any_case_and_by_its_key_s_label(api):
    keep(api)
    key = ok(
        api.post(
            "/keys", json={"role": "identify", "galleries": ["default"], "label": "Reception"}
        ),
        201,
    )
    api.identify(orl(1, 3), camera="Hoftür")
    api.identify(orl(5), camera="yard")
    ok(api.post("/identify", files={"image": orl(2, 3)}, headers={"X-API-Key": key["key"]}))
    found = [who(api, camera=place) for place in ("HOFTÜR", "reception", "Admin key", "hof")]
    assert found == [["s1"], ["s2"], [], []]
    ok(api.delete(f"/keys/{key['id']}"), 204)
    assert who(api, camera=f"Key {key['id'][:8]}") == ["s2"]


def test_a_look_alike_beside_a_member_waits_in_the_inbox(api):
    keep(api, keep_unknown_faces=True)
    api.identify(saved(scene((500, 300), (orl(1), 20, 60, 1.6), (orl(1, 3), 250, 60, 1.6))))
    [visitor] = api.read("/visitors")["items"]
    assert visitor["sightings"][0]["reason"] == "name_taken"


def test_a_sighting_is_changed_only_as_it_was_seen(api):
    keep(api)
    api.identify(orl(1, 3))
    path = f"/sightings/{log(api)[0]['id']}"
    assert api.delete(path, params={"was": ""}).status_code == 409
    assert api.patch(path, json={"person": None, "was": "s2"}).status_code == 409
    ok(api.patch(path, json={"person": None, "was": "s1"}))
    ok(api.delete(path, params={"was": ""}), 204)
