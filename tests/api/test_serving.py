import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.client import ok
from tests.support.photos import orl
from tests.support.processes import postmaster, run


def test_a_first_start_is_private_and_a_restart_keeps_everything(start_server, tmp_path):
    tmp_path.chmod(0o700)
    server, data = start_server(), tmp_path / "data"
    server.api.enrol("Secret Name", orl(1))
    server.api.read("/people/Secret Name")
    assert f"cat {data / 'api-key'}" in server.log.read_text()
    modes = [
        stat.S_IMODE(path.stat().st_mode)
        for path in (data / "api-key", data / "postgres", tmp_path)
    ]
    assert modes == [0o600, 0o700, 0o700]
    assert postmaster(data).net_connections("inet") == []
    if sys.platform == "linux":
        assert "libtorch" not in Path(f"/proc/{server.process.pid}/maps").read_text()
    assert "Secret Name" in run(server.environment, "people").stdout
    assert server.api.who(orl(1, 3)) == "Secret Name"
    taken = run(server.environment, "serve", "--port", server.url.rpartition(":")[2])
    assert (taken.returncode, "Cannot listen" in taken.stderr) == (1, True)
    assert server.stop() == 0
    assert not (data / "postgres/data/postmaster.pid").exists()
    for log in (server.log, data / "postgres/postgres.log"):
        assert "Secret" not in log.read_text()
        assert server.key not in log.read_text()
    again = start_server()
    assert (again.key, again.api.who(orl(1, 3))) == (server.key, "Secret Name")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_local_user_cannot_reach_the_embedded_database(start_server, tmp_path):
    start_server(backends="rsc")
    [listening] = {
        c.laddr for c in postmaster(tmp_path / "data").net_connections("unix") if c.laddr
    }
    (tmp_path / "data").chmod(0o755)
    home = os.open(Path(listening).parents[2], os.O_RDONLY)  # as if every folder above were open
    path = f"/proc/self/fd/{home}/{Path(listening).relative_to(Path(listening).parents[2])}"
    reaches = [
        subprocess.run(["test", "-S", path], user=user, pass_fds=[home]).returncode == 0
        for user in ("root", "nobody", "daemon")
    ]
    os.close(home)
    assert reaches == [True, False, False]


def test_logs_carry_request_ids_and_metrics_count_the_work(start_server, database_url):
    server = start_server(database_url=database_url, backends="sface")
    server.api.enrol("s1", orl(1))
    response = server.api.post(
        "/identify", files={"image": orl(2)}, headers={"X-Request-ID": "abc-1"}
    )
    assert ok(response)["faces"]
    assert response.headers["x-request-id"] == "abc-1"
    metrics = server.api.get("/metrics").text
    for line in (
        'facekeep_stage_seconds_count{stage="embed"} 2.0',
        'facekeep_decisions_total{backend="sface",outcome="below_threshold"} 1.0',
        'facekeep_gallery_size{gallery="default",unit="faces"} 1.0',
        "facekeep_queue_depth 0.0",
    ):
        assert line in metrics
    [entry] = [json.loads(line) for line in server.log.read_text().splitlines() if "abc-1" in line]
    assert (entry["route"], entry["status"], entry["key"]) == ("/identify", 200, "admin")
