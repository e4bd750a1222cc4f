"""Faults, against real processes."""

import json
import os
import subprocess
import tempfile
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
import psutil
import pytest

from facekeep.database.embedded import EmbeddedPostgres
from facekeep.database.engine import Database
from facekeep.gallery.edits import editing
from tests.support.client import ok, problem
from tests.support.oracle import assert_exact, embeddings
from tests.support.photos import orl, orl_tree, saved, scene, zipped
from tests.support.processes import begin_upload, eventually, kill_postgres, status_of
from tests.support.variants import first_in_ci


def healthy(server):
    return server.api.get("/health").status_code == 200


@pytest.mark.parametrize("victim", first_in_ci("both", "service", "postgres"))
def test_kill_9_loses_no_acknowledged_face_and_no_job(start_server, tmp_path, victim):
    server, data = start_server(backends="sface"), tmp_path / "data"
    model, acknowledged, statuses, going = server.api.read("/me")["model"], [], set(), True
    job = server.api.start_import(zipped(orl_tree(range(1, 41), range(1, 5))), force=True)

    def keep_enrolling(client, seed):
        for number, vector in enumerate(embeddings(np.random.default_rng(seed), 2000, width=128)):
            body = {"person": f"p{number % 9}", "embedding": vector.tolist(), "model": model}
            with suppress(httpx.TransportError):
                response = client.post("/faces?force=true", json=body)
                statuses.add(response.status_code)
                acknowledged.extend([response.json()["id"]] if response.is_success else [])
            if not going:
                return

    with ThreadPoolExecutor(3) as pool:
        runs = [pool.submit(keep_enrolling, server.client(), seed) for seed in range(3)]
        try:
            eventually(lambda: len(acknowledged) > 20)
            assert server.api.read(f"/jobs/{job['id']}")["state"] == "running"
            if victim != "postgres":
                server.kill()
            if victim != "service":
                kill_postgres(data)
        finally:
            going = False
    assert [run.result() for run in runs] == [None] * 3
    assert statuses <= {201, 503}
    server = server if victim == "postgres" else start_server(backends="sface")
    eventually(lambda: healthy(server))
    eventually(lambda: server.api.get(f"/jobs/{job['id']}").json().get("state") == "done")
    assert server.api.read(f"/jobs/{job['id']}")["added"] == 160
    assert set(acknowledged) <= {
        face["id"] for face in server.api.read("/faces", limit=1000)["items"]
    }
    embedded = EmbeddedPostgres(data)
    assert assert_exact(Database(embedded.url)) >= 160 + len(acknowledged)
    embedded.release()


def test_requests_get_503_while_the_database_is_away(start_server, tmp_path):
    separate = EmbeddedPostgres(tmp_path / "separate")
    separate.ensure_running()
    try:
        server = start_server(database_url=separate.url.render_as_string(), backends="sface")
        server.api.enrol("s1", orl(1))
        kill_postgres(tmp_path / "separate")
        for response in (server.api.send("/identify", orl(1)), server.api.get("/health")):
            problem(response, 503, "database_unavailable")
            assert response.headers["retry-after"]
        ok(server.api.get("/health/live"))
        separate.ensure_running()
        assert server.api.who(orl(1, 3)) == "s1"
    finally:
        separate.release()


@pytest.fixture
def small_disk():
    with tempfile.TemporaryDirectory() as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=120m", "tmpfs", folder]
        if os.geteuid() != 0 or subprocess.run(mount, capture_output=True).returncode:
            pytest.skip("needs the right to mount a small file system")
        yield Path(folder)
        subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_full_disk_gives_503_and_the_service_recovers(small_disk, start_server):
    server = start_server(data_dir=small_disk, backends="sface")
    server.api.enrol("s1", orl(1))
    with suppress(OSError):
        (small_disk / "filler").write_bytes(bytes(120 * 2**20))
    health = problem(server.api.get("/health"), 503, "database_unavailable")
    assert "cannot write, because its database's disk is full" in health["detail"]
    answers = [server.api.send("/faces", orl(p), person=f"s{p}", force=True) for p in range(2, 12)]
    problem(answers[-1], 503, "database_unavailable")
    assert {answer.status_code for answer in answers} <= {201, 503}
    (small_disk / "filler").unlink()
    eventually(lambda: server.api.send("/faces", orl(20), person="s20").is_success)
    assert healthy(server)
    stored = [f"s{p}" for p, answer in enumerate(answers, 2) if answer.is_success]
    assert set(server.api.names()) == {"s1", "s20", *stored}
    assert ok(server.api.post("/check"))["wrong"] == 0


def test_two_replicas_start_at_once_and_know_each_other_s_changes(start_server, new_database):
    url = new_database(empty=True)
    starting = [start_server(wait=False, database_url=url, api_key="k") for _ in range(2)]
    first, second = (server.ready().api for server in starting)
    for person, (writer, reader) in enumerate([(first, second), (second, first)] * 2, 1):
        assert reader.who(orl(person, 3)) is None
        writer.enrol(f"s{person}", orl(person))
        assert reader.who(orl(person, 3)) == f"s{person}"
    ok(first.delete("/people/s1"), 204)
    assert second.who(orl(1, 3)) is None


def test_overload_is_refused_while_health_checks_answer(start_server, database_url):
    server = start_server(
        database_url=database_url, backends="sface", threads=1, queue_per_thread=4
    )
    photo, client = saved(scene((1600, 1200), (orl(1), 500, 300, 3)), "JPEG"), server.client()
    process = psutil.Process(server.process.pid)
    server.api.identify(photo)
    before = process.memory_info().rss
    with ThreadPoolExecutor(40) as pool:
        runs = [pool.submit(client.post, "/identify", files={"image": photo}) for _ in range(200)]
        while not all(run.done() for run in runs):
            assert healthy(server)
            assert process.memory_info().rss < before + 300 * 2**20  # two photos at once
    refused = [run.result() for run in runs if not run.result().is_success]
    assert 0 < len(refused) < 200
    for response in refused:
        problem(response, 503, "busy")
        assert response.headers["retry-after"]
    assert len(server.api.identify(photo)) == 1


def test_writers_that_wait_for_a_gallery_hold_up_no_reader(start_server, database_url, database):
    server = start_server(database_url=database_url, backends="sface")
    server.api.enrol("s1", orl(1))
    client = server.client()
    with ThreadPoolExecutor(50) as pool:
        with editing(database, "default", "test"):
            runs = [
                pool.submit(client.patch, "/people/s1", json={"metadata": {}}) for _ in range(50)
            ]
            eventually(lambda: psutil.Process(server.process.pid).num_threads() > 50)
            assert server.api.who(orl(1, 3)) == "s1"
            assert server.api.names() == ["s1"]
        assert {run.result().status_code for run in runs} == {200}


def test_sigterm_lets_a_request_in_flight_finish(start_server, database_url):
    server = start_server(database_url=database_url, backends="sface")
    body = json.dumps({"image": b64encode(orl(1)).decode()}).encode()
    upload = begin_upload(server, len(body), server.key)
    assert healthy(server)
    server.process.terminate()
    process = psutil.Process(server.process.pid)
    eventually(lambda: all(c.status != "LISTEN" for c in process.net_connections()))
    upload.sendall(body[1:])
    assert status_of(upload) == 200
    assert server.process.wait(60) == 0
