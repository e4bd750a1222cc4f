import site
import subprocess
import sys
import venv
from pathlib import Path

from tests.support import processes
from tests.support.photos import orl


def test_the_built_wheel_serves_from_any_folder(start_server, tmp_path, monkeypatch):
    build = [
        sys.executable,
        "-m",
        "build",
        "--outdir",
        tmp_path / "dist",
        Path(__file__).parents[1],
    ]
    subprocess.run(build, check=True, capture_output=True, cwd=tmp_path)
    venv.create(tmp_path / "env")
    python, [wheel] = tmp_path / "env/bin/python", (tmp_path / "dist").glob("*.whl")
    install = [sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps", wheel]
    subprocess.run(install, check=True)
    # Borrows the dependencies, but not the hook that points at this checkout.
    [packages] = (tmp_path / "env").glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    where = [python, "-c", "import facekeep; print(facekeep.__file__)"]
    assert str(packages) in subprocess.check_output(where, text=True, cwd=tmp_path)
    monkeypatch.setattr(processes, "FACEKEEP", str(python.with_name("facekeep")))
    api = start_server().api
    api.enrol("s1", orl(1))
    assert api.who(orl(1, 3)) == "s1"
    assert {api.get(path).status_code for path in ("/", "/console/main.js", "/docs")} == {200}
