"""A backend that cannot be had stops nothing else."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import onnx
import pytest

from facekeep.errors import BackendOffError, SetupError
from facekeep.vision import preparation
from facekeep.vision.preparation import Preparation
from tests.support import assets
from tests.support.client import ok, problem
from tests.support.photos import orl, orl_tree, write_tree, zipped
from tests.support.processes import eventually, run


@pytest.fixture
def models_dir(vision, tmp_path):
    """With the default backend's weights, and wrong files for the others."""
    vision.load()
    folder = write_tree(tmp_path / "models", {assets.ARCFACE.name: b"cut short"})
    for converted in (*assets.MODELS.glob("sface-*"), *assets.MODELS.glob("yunet-*")):
        (folder / converted.name).symlink_to(converted)
    return folder


def test_it_is_reported_in_the_banner_and_in_its_answers(
    start_server, database_url, models_dir, tmp_path, monkeypatch
):
    crash = b"import os, signal; os.kill(os.getpid(), signal.SIGILL)"  # as without AVX
    monkeypatch.setenv("PYTHONPATH", str(write_tree(tmp_path / "cpu", {"dlib.py": crash})))
    server = start_server(
        database_url=database_url, models_dir=models_dir, backends="sface,arcface,rsc"
    )
    server.api.enrol("s1", orl(1))
    for backend, cause in (("arcface", "wrong checksum"), ("rsc", "AVX")):
        refusal = problem(server.api.send("/identify", orl(1), backend=backend), 422, "backend_off")
        assert cause in refusal["detail"]
        eventually(lambda: f"{backend} is unavailable" in server.log.read_text())  # noqa: B023
    assert server.api.who(orl(1, 3)) == "s1"
    assert list(server.api.read("/galleries/default")["calibration"]) == ["sface"]


def test_without_its_default_backend_a_service_starts_only_for_galleries_on_another(
    start_server, database_url, models_dir, weights, api
):
    settings = {"database_url": database_url, "models_dir": models_dir, "backends": "arcface,sface"}
    environment = weights | {f"FACEKEEP_{k.upper()}": str(v) for k, v in settings.items()}
    refused = run(environment, "serve", "--port", "0")
    assert (refused.returncode, "wrong checksum" in refused.stderr) == (1, True)
    api.enrol("s1", orl(1))
    assert start_server(**settings).api.who(orl(1, 3)) == "s1"


def test_a_gallery_whose_backend_is_off_says_what_to_do_and_keeps_its_import(new_api):
    old, api = new_api("facenet"), new_api("sface")
    old.enrol("s1", orl(1))
    job = old.start_import(zipped(orl_tree([2], (1, 2))))
    detail = problem(api.send("/identify", orl(1, 3)), 422, "backend_off")["detail"]
    assert "facekeep reembed --gallery default --backend sface" in detail
    assert api.finish(job)["state"] == "running"
    api.finish(ok(api.post("/reembeddings?backend=sface"), 202))
    assert api.finish(job)["added"] == 2
    assert [api.who(orl(person, 3)) for person in (1, 2)] == ["s1", "s2"]


def test_a_request_waits_for_weights_without_holding_up_others(new_api, runtime, monkeypatch):
    api, arrived = new_api("sface,arcface", threads=1), threading.Event()
    api.enrol("s1", orl(1))
    name, slow = api.read("/me")["models"]["arcface"], Preparation("ArcFace", arrived.wait)
    monkeypatch.setitem(runtime._preparations, name, slow)
    monkeypatch.delitem(runtime._loaded, name, raising=False)
    slow.start()
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(api.who, orl(1, 3), backend="arcface")
        try:
            assert [api.who(orl(1, 3)) for _ in range(5)] == ["s1"] * 5
            problem(api.get("/scores?backend=arcface"), 503, "not_ready")
            assert not waiting.done()
        finally:
            arrived.set()
    assert waiting.result() == "s1"


def test_a_file_that_arrives_later_needs_no_restart(tmp_path, monkeypatch):
    monkeypatch.setattr(preparation, "RETRY_SECONDS", 0)
    part = Preparation("part", (tmp_path / "weights").read_bytes)
    part.start()
    assert "weights" in part.fault(None)
    write_tree(tmp_path, {"weights": b""})
    with pytest.raises(BackendOffError):
        part.require()
    eventually(lambda: part.fault(None) == "")


def test_another_file_of_arcface_s_convention_is_another_model(new_api, models_dir, tmp_path):
    network = onnx.load(assets.ARCFACE)
    network.doc_string = "another file"
    onnx.save(network, tmp_path / "own.onnx")
    api = new_api("arcface", models_dir=models_dir, arcface_weights=str(tmp_path / "own.onnx"))
    assert api.enrol("s1", orl(1))["model"] != new_api("arcface").read("/me")["model"]
    assert [api.who(orl(person, 3)) for person in (1, 2)] == ["s1", None]
    for wrong in (assets.YUNET, shutil.copy(__file__, tmp_path / "text.onnx")):
        with pytest.raises(SetupError, match="112×112"):
            new_api("arcface", arcface_weights=str(wrong))
