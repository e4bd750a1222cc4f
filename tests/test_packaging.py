"""Installs as a user does it, and resolves the pins for the Pythons and machines that we name."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from facekeep.platforms import NEWEST_PYTHON, OLDEST_MACOS, OLDEST_PYTHON
from tests.support import assets, processes
from tests.support.cameras import HttpCamera
from tests.support.client import ok, problem
from tests.support.clips import filmed, pacing, shot
from tests.support.photos import orl, orl_tree, zipped
from tests.support.processes import eventually
from tests.support.receivers import self_signed
from tests.support.variants import first_in_ci
from tests.support.watching import watching

ROOT = Path(__file__).parents[1]
OLDEST, NEWEST = "{}.{}.0".format(*OLDEST_PYTHON), "{}.{}".format(*NEWEST_PYTHON)
SOURCES = ("pyproject.toml", "setup.py", "README.md", "LICENSE")


@pytest.mark.parametrize("python", [OLDEST, NEWEST])
@pytest.mark.parametrize(
    "machine", ["x86_64-manylinux_2_36", "aarch64-manylinux_2_36", "aarch64-apple-darwin"]
)
def test_the_pins_have_wheels(python, machine):
    lists = [f"{name}.txt" for name in ("serve", "local", "facenet", "dev")]
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--only-binary=:all:"]
    command += ["--python-version", python, "--python-platform", machine, "-c", "constraints.txt"]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": f"{OLDEST_MACOS}.0"}
    done = subprocess.run(
        [*command, *lists], cwd=ROOT / "requirements", env=environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()


@pytest.fixture(params=first_in_ci("uv", "pip"))
def plain_install(request, tmp_path, monkeypatch):
    """`pip install .` on the newest Python, without pins or extras, from a copy that then goes.

    uv takes the same releases in a fraction of the time, but leaves out pip's bytecode.
    """
    if not (python := shutil.which(f"python{NEWEST}")):
        pytest.skip(f"needs python{NEWEST} on PATH")
    monkeypatch.delenv("PYTHONPATH", raising=False)  # or pip may take the checkout as installed
    for name in ("app", "migrations", "requirements"):
        ignored = shutil.ignore_patterns("*.egg-info", "__pycache__")
        shutil.copytree(ROOT / name, tmp_path / "clone" / name, ignore=ignored)
    for name in SOURCES:
        shutil.copy(ROOT / name, tmp_path / "clone")
    folder, by_uv = tmp_path / "env", request.param == "uv"
    subprocess.run([python, "-m", "venv", *["--without-pip"] * by_uv, folder], check=True)
    pip = [sys.executable, "-m", "uv", "pip"] if by_uv else [folder / "bin/pip"]
    install = [*pip, "install", "-q", ".", *["--python", folder] * by_uv]
    subprocess.run(install, check=True, cwd=tmp_path / "clone")
    shutil.rmtree(tmp_path / "clone")
    yield folder
    shutil.rmtree(folder)


def test_a_plain_install_on_the_newest_python_is_under_a_gigabyte_and_does_the_main_jobs(
    plain_install, start_server, tmp_path, monkeypatch
):
    files = [path for path in (plain_install / "lib").rglob("*") if path.is_file()]
    assert sum(file.stat().st_size for file in files) < 10**9
    [packages] = plain_install.glob("lib/*/site-packages")
    assert [name for name in ("facekeep", "app", "torch") if (packages / name).exists()] == [
        "facekeep"
    ]

    (models := tmp_path / "models").mkdir()
    for file in (assets.YUNET, assets.SFACE, assets.LANDMARKS):
        (models / file.name).symlink_to(file)
    monkeypatch.setattr(processes, "FACEKEEP", str(plain_install / "bin/facekeep"))
    server = start_server(models_dir=models, facenet_weights="")
    api = server.api
    api.enrol("s1", orl(1))
    assert [api.who(orl(person, 3)) for person in (1, 2)] == ["s1", None]

    job = api.start_import(zipped(orl_tree([2, 3], [1])))
    eventually(lambda: api.read(f"/jobs/{job['id']}")["added"] == 2)
    archive = api.get("/export").content
    ok(api.delete("/galleries/default"), 204)
    ok(api.post("/restore", files={"archive": archive}))

    clip = filmed([shot((2, 100))] * 8, "matroska").replace(b"Lavf", b"\xe9avf")  # not UTF-8
    [track] = ok(api.post("/track", files={"video": clip}))["tracks"]
    assert (track["person"], track["box"]["width"] > 80) == ("s2", True)
    with HttpCamera(pacing((3, 100)), certificate := self_signed(tmp_path)) as camera:
        with watching(server, camera.url + "/flv", tmp_path) as printed:
            eventually(lambda: "certificate is not trusted" in printed())
        with watching(server, camera.url + "/flv", tmp_path, "--ca-file", certificate) as printed:
            eventually(lambda: "  s3\n" in printed())

    assert api.read("/me")["backends"] == ["sface", "rsc"]
    assert api.identify(orl(1, 3), backend="rsc")[0]["candidates"][0]["person"] == "s1"
    refusal = problem(api.send("/identify", orl(1), backend="facenet"), 422, "backend_off")
    assert "[facenet]" in refusal["detail"]
    assert "[facenet]" in server.log.read_text()
    assert {api.get(path).status_code for path in ("/", "/console/main.js", "/docs")} == {200}
