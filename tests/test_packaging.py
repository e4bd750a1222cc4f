import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support import assets, processes
from tests.support.client import problem
from tests.support.photos import orl

ROOT = Path(__file__).parents[1]


@pytest.fixture
def plain_install(tmp_path, monkeypatch):
    """The wheel and what it asks for, without extras, in an environment of its own."""
    monkeypatch.delenv("PYTHONPATH", raising=False)  # or pip may take the checkout as installed
    build = [sys.executable, "-m", "build", "--outdir", tmp_path / "dist", ROOT]
    subprocess.run(build, check=True, capture_output=True, cwd=tmp_path)
    venv.create(folder := tmp_path / "env")
    [wheel] = (tmp_path / "dist").glob("*.whl")
    install = [sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "-q"]
    pinned = ["--constraint", ROOT / "requirements/constraints.txt"]
    subprocess.run([*install, *pinned, wheel], check=True, capture_output=True)
    return folder


def test_a_plain_install_is_under_a_gigabyte_and_does_the_main_job(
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
    assert api.read("/me")["backends"] == ["sface", "rsc"]
    refusal = problem(api.send("/identify", orl(1), backend="facenet"), 422, "backend_off")
    assert "[facenet]" in refusal["detail"]
    assert "[facenet]" in server.log.read_text()
    assert {api.get(path).status_code for path in ("/", "/console/main.js", "/docs")} == {200}
