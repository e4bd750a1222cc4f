import json
import re
import resource
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import psutil
import pytest

from tests.support.client import problem
from tests.support.photos import opened, orl, saved, scene
from tests.support.processes import begin_upload, status_of
from tests.support.variants import first_in_ci


def png_claiming(side):
    data = bytearray(saved(opened(orl(1))))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "empty"), (b"%PDF-1.7", "not an image"), (None, "truncated")]
)
def test_a_bad_file_is_refused_with_its_cause(api, data, cause):
    data = orl(1)[:2000] if data is None else data
    assert cause in problem(api.send("/identify", data), 422, "bad_image")["detail"]


@pytest.mark.parametrize(
    ("options", "status", "code"),
    [
        ({"content": b"{", "headers": {"content-type": "application/json"}}, 400, "malformed_body"),
        (
            {"content": b"x", "headers": {"content-type": "multipart/form-data"}},
            400,
            "malformed_body",
        ),
        (
            {"content": b"x", "headers": {"content-type": "text/plain"}},
            415,
            "unsupported_media_type",
        ),
        ({"json": {}}, 422, "invalid_input"),
        ({"json": {"image": "photo.jpg!"}}, 422, "invalid_input"),
        ({"files": [("image", b"1"), ("image", b"2")]}, 422, "invalid_input"),
    ],
)
def test_a_bad_request_is_a_problem_document(api, options, status, code):
    problem(api.post("/identify", **options), status, code)


def test_a_photo_with_too_many_faces_is_refused(api):
    batch = scene(
        (1500, 1400), *((orl(n % 40 + 1), n % 15 * 100, n // 15 * 100, 0.8) for n in range(210))
    )
    problem(api.send("/identify", saved(batch)), 422, "too_many_faces")


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit and /proc")
def test_limits_hold_under_a_memory_cap_and_uploads_never_touch_the_disk(
    start_server, database_url, tmp_path, monkeypatch
):
    (scratch := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    server = start_server(database_url=database_url, upload_idle_seconds=3, threads=2)
    api, process = server.api, psutil.Process(server.process.pid)
    api.identify(orl(1))
    process.rlimit(resource.RLIMIT_DATA, (process.memory_info().data + 900 * 2**20,) * 2)
    process.rlimit(resource.RLIMIT_FSIZE, (2**19,) * 2)  # spooling an upload would fail

    assert status_of(begin_upload(server, 10**10, "wrong")) == 401
    assert status_of(begin_upload(server, 10**10, server.key)) == 413
    stalled = [begin_upload(server, 1000, server.key) for _ in range(100)]
    assert len(api.identify(orl(1))) == 1
    chunks = (b" " * 2**20 for _ in range(200))
    chunked = api.post("/identify", content=chunks, headers={"content-type": "application/json"})
    problem(chunked, 413, "too_large")
    problem(api.send("/identify", png_claiming(60_000)), 413, "too_large")
    large = scene((8064, 6048), (orl(1), 900, 900, 7))
    for data in (saved(large, "JPEG") + bytes(30 * 2**20), saved(large, compress_level=1)):
        assert len(api.identify(data)) == 1
    assert {status_of(connection) for connection in stalled} == {408}
    assert not list(scratch.iterdir())


def test_docs_work_offline_and_describe_every_answer(api):
    page, spec = api.get("/docs").text, api.read("/openapi.json")
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert assets
    assert all(asset.startswith("/") and api.get(asset).status_code == 200 for asset in assets)
    for name in re.findall(r'"\$ref": "([^"]+)"', json.dumps(spec)):
        assert name.removeprefix("#/components/schemas/") in spec["components"]["schemas"]
    enrol = spec["paths"]["/faces"]["post"]
    assert set(enrol["requestBody"]["content"]) == {"multipart/form-data", "application/json"}
    assert {"201", "401", "409", "413", "422"} <= set(enrol["responses"])
    assert enrol["security"]


@pytest.mark.parametrize("phases", first_in_ci("examples,fuzzing", "coverage"))
def test_fuzzing_finds_no_server_error_and_no_undocumented_answer(
    start_server, database_url, tmp_path, phases
):
    server = start_server(database_url=database_url)
    server.api.enrol_orl([1, 2])
    checks = "not_a_server_error," + ",".join(
        f"{part}_conformance" for part in ("status_code", "content_type", "response_schema")
    )
    command = [
        *(Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"),
        *("--header", f"X-API-Key: {server.key}", "--checks", checks, "--seed", "1"),
        *("--max-examples", "6", "--phases", phases, "--no-color"),
        *("--generation-database", "none", "--suppress-health-check", "all"),
        # With these, the service would call made-up addresses.
        *("--exclude-operation-id-regex", "add_(webhook|notifier)|(add|try|change)_camera"),
    ]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout[-6000:]


def test_advice_for_programs_comes_apart_from_the_fact(api):
    api.enrol("Ada", orl(1))
    refusal = api.send("/faces", orl(1, 3), person="Bob").json()
    assert (refusal["advice"], "`" in refusal["fact"]) == ("same_person", False)
    assert refusal["detail"].startswith(refusal["fact"])
    assert "`force`" in refusal["detail"]
