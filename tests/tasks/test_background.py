"""The queue and the scheduler, on a direct connection and behind a pooler."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import true

from facekeep.database.engine import Database
from facekeep.database.notifications import Listener, notify
from facekeep.gallery.edits import editing
from facekeep.tasks import jobs, scheduler
from facekeep.tasks.scheduler import Task
from tests.support.client import ok
from tests.support.photos import orl, orl_tree, zipped
from tests.support.pooler import PGBOUNCER, pooled
from tests.support.processes import eventually
from tests.support.receivers import Receiver


@pytest.fixture(params=["direct", "pooled"])
def url(request, database_url):
    if request.param == "direct":
        yield database_url
        return
    if not PGBOUNCER.exists():
        pytest.skip("needs PgBouncer")
    with pooled(database_url) as address:
        yield address


def test_each_row_is_claimed_once_until_it_is_released(database):
    with editing(database, "default", "test", create=True) as edit:
        keys = [jobs.create(edit, "build", "running", {}, 1).key for _ in range(40)]

    def claim(_):
        with database.connect() as connection:
            return jobs.QUEUE.claim(connection, true())

    with ThreadPoolExecutor(4) as pool:
        assert Counter(pool.map(claim, range(50))) == Counter(keys + [None] * 10)
    with database.connect() as connection:
        jobs.QUEUE.release(connection, keys[3], timedelta(0))
        jobs.QUEUE.release(connection, keys[4], timedelta(hours=1))
    assert [claim(0), claim(0)] == [keys[3], None]


def test_a_change_is_announced_at_its_commit_but_not_through_a_pooler(url, database_url, database):
    replica = Database(url)
    with replica.connect() as connection:
        listener = Listener(connection)
        assert listener.listening == (url == database_url)
        with database.transaction() as writing:
            notify(writing)
            assert not listener.wait(0.1)
        assert listener.wait(30 if listener.listening else 0.1) == listener.listening
    replica.close()


def test_a_failing_task_is_retried_and_holds_up_no_other(database):
    runs = Counter()

    def failing():
        runs["failing"] += 1
        raise RuntimeError

    tasks = [Task("failing", failing), Task("timer", lambda: runs.update(["timer"]), every=0.01)]
    with scheduler.running(database, [*tasks, Task("idle", lambda: runs.update(["idle"]))]):
        eventually(lambda: runs["failing"] > 1 < runs["timer"])
    assert runs["idle"] == 1


def test_a_replica_works_on_what_another_has_changed(url, new_api):
    writer, replica = new_api("sface", url=url), new_api("sface", url=url)
    writer.enrol_orl([1, 2])
    assert replica.who(orl(1, 3)) == "s1"
    [held] = replica.service.backend().indexes._copies.values()
    with replica.in_background(), Receiver() as receiver:
        ok(writer.delete("/people/s1"), 204)
        eventually(lambda: len(held.index.people) == 1)
        job = writer.start_import(zipped(orl_tree([3], [1])))
        eventually(lambda: writer.read(f"/jobs/{job['id']}")["state"] == "done")
        ok(writer.post("/webhooks", json={"url": receiver.url}), 201)
        writer.identify(orl(9))
        eventually(lambda: receiver.requests)
