import io
import zipfile

import pytest
from PIL import Image
from sqlalchemy import text

from facekeep.events import tasks
from tests.support.client import ok, problem
from tests.support.clips import shot
from tests.support.oracle import dump
from tests.support.photos import orl, saved, scene
from tests.support.receivers import Receiver
from tests.support.visits import deliver, events, hook, later, stream, waiting, walk

NO_KEY = {"X-API-Key": ""}
SETTINGS = {"event_pictures": True, "keep_sightings_days": 1}


@pytest.fixture
def links(api):
    """A function that delivers what waits, and gives the last link for each person."""
    api.enrol_orl([1, 2])
    ok(api.patch("/galleries/default", json=SETTINGS))

    def told():
        later(api)
        deliver(api, lambda: waiting(api) == [0])
        return {
            one["data"]["person"]: one["data"].get("picture_url", "") for one in receiver.bodies
        }

    with Receiver() as receiver:
        hook(api, receiver)
        yield told


def test_each_link_shows_its_own_visitor_with_some_surroundings_and_needs_no_key(api, links):
    api.identify(saved(scene((1600, 900), (orl(1, 3), 100, 300, 1.5), (orl(5), 260, 300, 1.5))))
    assert events(stream([api], [shot(), *walk(2)], camera="door")) == ["s2"]
    urls = links()
    assert set(urls) == {"s1", "s2", None}
    for person, url in urls.items():
        picture = api.get(url, headers=NO_KEY)
        [face] = api.identify(picture.content, sighting=False)
        assert (face["person"], picture.headers["content-type"]) == (person, "image/jpeg")
        assert 2.5 * face["box"]["width"] < Image.open(io.BytesIO(picture.content)).width <= 512
        problem(api.get(url[:-6] + ".jpg", headers=NO_KEY), 404, "not_found")
    assert "seen/1.jpg" in zipfile.ZipFile(io.BytesIO(api.get("/dossiers/s1").content)).namelist()


def test_a_known_strangers_picture_goes_with_them(api, links):
    stranger = ok(api.send("/strangers", orl(5)), 201)
    api.identify(orl(5, 3))
    url = links()[None]
    assert api.get(url).is_success
    ok(api.delete(f"/strangers/{stranger['id']}"), 204)
    problem(api.get(url), 404, "not_found")


def test_by_default_no_picture_is_kept(api, links, database):
    ok(api.patch("/galleries/default", json={"event_pictures": False}))
    api.identify(orl(1, 3))
    assert (links(), dump(database)["event_pictures"]) == ({"s1": ""}, "")
    assert ok(api.post("/galleries", json={"name": "new"}), 201)["event_pictures"] is False


@pytest.mark.parametrize(
    "end", ["named", "enrolled", "sighting", "gallery", "setting", "log", "a day"]
)
def test_a_picture_goes_with(api, links, database, end):
    api.identify(orl(5))
    url, [sighting] = links()[None], api.read("/sightings")["items"]
    assert api.get(url).is_success
    if end in ("named", "enrolled"):
        api.enrol("Eve", orl(5))
        if end == "named":
            ok(api.patch(f"/sightings/{sighting['id']}", json={"person": "Eve"}))
        ok(api.delete("/people/Eve"), 204)
    elif end in ("sighting", "gallery"):
        ok(
            api.delete(
                f"/sightings/{sighting['id']}" if end == "sighting" else "/galleries/default"
            ),
            204,
        )
    elif end in ("setting", "log"):
        off = {"event_pictures": False} if end == "setting" else {"keep_sightings_days": 0}
        ok(api.patch("/galleries/default", json=off))
    else:
        with database.connect() as connection:
            connection.execute(text("UPDATE event_pictures SET at = at - interval '1 day'"))
        problem(api.get(url), 404, "not_found")
        tasks.expire(database)
    problem(api.get(url), 404, "not_found")
    assert dump(database)["event_pictures"] == ""
