"""A request is answered only once its visit is stored, and galleries do not wait for each other."""

from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import text

from facekeep.gallery import galleries, locks
from tests.support.client import ok, problem
from tests.support.clips import shot
from tests.support.oracle import dump
from tests.support.photos import orl
from tests.support.processes import eventually
from tests.support.visits import events, later, stream, told


def watched(api, gallery="default"):
    api.enrol("s1", orl(1), gallery=gallery)
    ok(api.patch(f"/galleries/{gallery}", json={"keep_sightings_days": 1}))
    ok(api.post("/webhooks", json={"url": "http://127.0.0.1:9/", "gallery": gallery}), 201)


def test_a_visit_that_cannot_be_stored_fails_its_request_and_leaves_nothing(api, database):
    watched(api)
    full = "BEGIN RAISE EXCEPTION USING ERRCODE = 'disk_full'; END"
    with database.connect() as connection:
        connection.execute(
            text(
                f"CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $$ {full} $$; "
                "CREATE TRIGGER fill BEFORE INSERT ON deliveries EXECUTE FUNCTION fill()"
            )
        )
        problem(api.send("/identify", orl(1, 3)), 503, "database_unavailable")
        assert dump(database)["sightings"] == dump(database)["visits"] == ""
        connection.execute(text("DROP FUNCTION fill CASCADE"))
    assert api.who(orl(1, 3)) == "s1"
    assert told(api) == [("person.seen", "s1", None)]


def test_replicas_that_see_a_visit_at_once_tell_of_it_once(api, new_api):
    watched(api)
    replicas = [api, new_api(), new_api()]
    with ThreadPoolExecutor(3) as pool:
        [*pool.map(lambda one: [one.identify(orl(person, 3)) for person in (1, 5)], replicas)]
    for replica in replicas:
        later(replica)
    assert told(api) == [("person.seen", "s1", None), ("unknown.seen", None, None)]


def test_a_locked_gallery_holds_up_no_other(start_server, database_url, database):
    api = start_server(database_url=database_url, backends="sface").api
    for gallery in ("busy", "default"):
        watched(api, gallery)
        api.identify(orl(5), gallery=gallery)
    with ThreadPoolExecutor(8) as pool, database.transaction() as connection:
        locks.lock_visits(connection, galleries.find(connection, "busy").id)
        stuck = [pool.submit(api.who, orl(1, 3), gallery="busy") for _ in range(8)]
        assert api.who(orl(1, 3)) == "s1"
        assert len(api.read("/sightings")["items"]) == 2
        eventually(lambda: api.read("/webhooks", gallery="default")["items"][0]["waiting"] == 2)
        assert not any(one.done() for one in stuck)
    assert {one.result() for one in stuck} == {"s1"}


def test_a_streams_stranger_is_one_visit_across_a_restart_with_no_embedding_stored(api, new_api):
    watched(api)
    frames = [shot(), shot((5, 100)), 10, shot((5, 300)), 10, shot((7, 300)), 10, shot()]
    assert events(stream([api, api, new_api(), new_api(), api], frames)) == ["unknown"] * 2
    assert told(api) == [("unknown.seen", None, None)] * 2
    assert max(map(len, dump(api.service.database)["visits"].splitlines())) < 600
