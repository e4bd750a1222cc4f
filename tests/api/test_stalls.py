import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from sqlalchemy import Engine, event, text

from facekeep.access.callers import OPERATOR
from facekeep.database import purging
from facekeep.enrolment.enroller import Enroller
from facekeep.imports import handler
from facekeep.maintenance.export import export, spooled
from tests.support.client import ok, problem
from tests.support.photos import orl, orl_tree, zipped


def test_a_locked_table_fails_health_and_times_requests_out_with_the_cause(api, database, caplog):
    api.service.database.bound_statements(0.4)
    caplog.set_level(logging.WARNING, "facekeep")
    with database.transaction() as connection:
        connection.execute(text("LOCK people"))
        problem(api.get("/people"), 503, "database_timeout")
        assert api.get("/health").status_code == 503
    assert "canceling statement" in caplog.records[0].fields["cause"]
    assert (api.names(), api.get("/health").status_code) == ([], 200)


def test_health_stays_good_while_a_purge_has_a_table_to_itself(api, database):
    statuses = []

    @event.listens_for(Engine, "after_cursor_execute")
    def ask(connection, cursor, statement, *_):
        if statement.startswith("CLUSTER"):
            statuses.append(api.get("/health").status_code)

    try:
        purging.rewrite_tables(database, ["people", "sightings"])
    finally:
        event.remove(Engine, "after_cursor_execute", ask)
    assert statuses == [200, 200]


def test_a_stop_does_not_wait_for_a_statement_that_is_stuck(start_server, database_url, database):
    server = start_server(database_url=database_url, backends="sface", statement_seconds=3600)
    with database.transaction() as connection:
        connection.execute(text("LOCK galleries"))  # which its chores read
        assert server.api.get("/health").status_code == 503
        assert server.stop() == 0


def test_a_download_that_is_paused_holds_no_transaction(api, database):
    api.enrol_orl([1, 2])
    download = spooled(export(api.service.database, OPERATOR))
    with database.transaction() as connection:
        connection.execute(text("LOCK faces, galleries NOWAIT"))
    assert b"".join(download).startswith(b"\x1f\x8b")


def test_an_enrolment_needs_only_one_connection(api, new_api, monkeypatch):
    """Even where another replica has changed the gallery just before its lock is taken."""
    api.enrol("s1", orl(1))
    other, from_photo = new_api(), Enroller.judged_from_photo

    def overtaken(enroller, *arguments, **options):
        if enroller.service is api.service:
            with ThreadPoolExecutor(1) as pool:
                pool.submit(other.enrol, "s2", orl(2)).result()
        return from_photo(enroller, *arguments, **options)

    monkeypatch.setattr(Enroller, "judged_from_photo", overtaken)
    with ExitStack() as stack:
        for _ in range(31):
            stack.enter_context(api.service.database.connect())
        problem(api.send("/faces", orl(2, 2), person="s3"), 409, "look_alike")


def test_a_file_that_kills_its_process_is_given_up_and_the_rest_are_enrolled(api, database):
    job = api.start_import(zipped(orl_tree([1, 2, 3], [1])))
    with database.connect() as connection:  # as four kills leave it: two in the batch, two alone
        connection.execute(text("UPDATE job_files SET tries = 2 + 2 * (name = 's2')::int"))
    job = api.finish(job)
    [skipped] = api.read(f"/jobs/{job['id']}/skipped")["items"]
    assert (job["state"], job["added"], skipped["person"]) == ("done", 2, "s2")


def test_a_try_is_on_record_before_the_file_is_opened(api, database, monkeypatch):
    job, seen = api.start_import(zipped(orl_tree([1], [1]))), []

    def look(*_):
        with database.connect() as connection:
            seen.append(connection.scalar(text("SELECT tries FROM job_files")))
        raise ValueError

    monkeypatch.setattr(Enroller, "judged_from_photo", look)
    assert (api.finish(job)["skipped"], seen) == (1, [1])


def test_a_job_that_keeps_meeting_a_bug_fails_in_the_end(api, monkeypatch):
    job = api.start_import(zipped(orl_tree([1], [1])))
    monkeypatch.setattr(handler, "_commit", lambda *_: 1 / 0)
    for _ in range(5):
        with pytest.raises(ZeroDivisionError):
            api.step()
        with api.service.database.connect() as connection:
            connection.execute(text("UPDATE jobs SET leased_until = now()"))
    assert ok(api.get(f"/jobs/{job['id']}"))["state"] == "failed"
