"""`make check-image`: builds the Dockerfile with buildah, and runs the main job in it.

It takes minutes and needs root, so its name keeps it out of `make test`.
"""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from facekeep.database import embedded
from tests.support import assets
from tests.support.client import KEY, Api, ok
from tests.support.clips import filmed, shot
from tests.support.photos import orl
from tests.support.processes import eventually
from tests.support.receivers import free_port

ROOT, BASE = Path(__file__).parents[1], "python:3.11-slim"
# pip in the build reaches the index as pip on this machine does.
PIP_SETTINGS = ("/etc/pip.conf", "/etc/xdg/pip", "/etc/ssl/certs")


def buildah(*arguments):
    return subprocess.check_output(["buildah", *map(str, arguments)], text=True).strip()


@pytest.fixture(scope="module", autouse=True)
def base_image(tmp_path_factory):
    """The real one if it has been pulled. Otherwise Debian with conda-forge's Python stands in."""
    os.environ["BUILDAH_ISOLATION"] = "chroot"
    if subprocess.run(["buildah", "images", BASE], capture_output=True).returncode == 0:
        yield
        return
    container = buildah("from", "scratch")
    root, tar = buildah("mount", container), tmp_path_factory.mktemp("base") / "debian.tar"
    sources = [p for p in Path("/etc/apt").glob("sources.list*/**/debian.*") if p.is_file()]
    debian = ["mmdebstrap", "--variant=minbase", "--include=ca-certificates", "bookworm", tar]
    subprocess.run([*debian, *sources], check=True)
    subprocess.run(["tar", "-xf", tar, "-C", root], check=True)
    python = ["micromamba", "create", "-qy", "--always-copy", "-c", "conda-forge", "python=3.11"]
    subprocess.run([*python, "-p", f"{root}/opt/py", "--relocate-prefix", "/opt/py"], check=True)
    buildah("config", "--env", "PATH=/opt/py/bin:/usr/sbin:/usr/bin:/sbin:/bin", container)
    buildah("commit", "--rm", "--format", "docker", container, BASE)
    yield
    buildah("rmi", "--force", BASE)


@pytest.fixture
def database_address(tmp_path, monkeypatch):
    """Over TCP, as under Compose."""
    monkeypatch.setitem(embedded.OPTIONS, "listen_addresses", "127.0.0.1")
    monkeypatch.setitem(embedded.OPTIONS, "port", port := str(free_port()))
    server = embedded.EmbeddedPostgres(tmp_path / "database")
    server.ensure_running()
    yield f"postgresql://postgres@127.0.0.1:{port}/postgres"
    server.release()


def build(context, backends):
    shutil.copytree(ROOT, context, ignore=shutil.ignore_patterns(".venv", ".cache", ".git"))
    (context / "models").mkdir(exist_ok=True)
    assets.weights_environment()
    for file in (assets.YUNET, assets.SFACE, assets.LANDMARKS, assets.FACENET):
        shutil.copy(file, context / "models")
    command = ["buildah", "build", "--format", "docker", "--pull-never", "--tag", "facekeep-check"]
    command += [f"--volume={path}:{path}:ro" for path in PIP_SETTINGS if Path(path).exists()]
    command += [f"--build-arg=FACEKEEP_BACKENDS={backends}"]
    command += [f"--build-arg=FACEKEEP_FACENET_WEIGHTS=models/{assets.FACENET.name}"]
    done = subprocess.run([*command, context], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done.stdout


@contextmanager
def serving(database_address, data):
    container, port = buildah("from", "--pull-never", "facekeep-check"), free_port()
    data.mkdir()
    shutil.chown(data, int(buildah("run", container, "id", "-u")))
    options = [f"--env=FACEKEEP_DATABASE_URL={database_address}", f"--env=FACEKEEP_API_KEY={KEY}"]
    command = ["buildah", "run", *options, f"--volume={data}:/data", container, "--"]
    process = subprocess.Popen(
        [*command, "facekeep", "serve", "--port", str(port)], start_new_session=True
    )
    api = Api(
        httpx.Client(base_url=f"http://127.0.0.1:{port}", headers={"X-API-Key": KEY}, timeout=60)
    )

    def healthy():
        assert process.poll() is None
        with suppress(httpx.TransportError):
            return api.get("/health").is_success

    try:
        eventually(healthy)
        yield api
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(60)
        buildah("rm", container)
        buildah("rmi", "facekeep-check")


@pytest.mark.parametrize("backends", ["sface", "sface,facenet,rsc"])
def test_the_image_names_a_person_in_a_photo_and_a_clip(backends, database_address, tmp_path):
    log = build(tmp_path / "context", backends)
    assert ("Collecting torch" in log) == ("facenet" in backends)
    with serving(database_address, tmp_path / "data") as api:
        assert (tmp_path / "data").stat().st_uid != 0
        assert api.read("/me")["backends"] == backends.split(",")
        api.enrol("s1", orl(1))
        assert [api.who(orl(person, 3)) for person in (1, 2)] == ["s1", None]
        [track] = ok(api.post("/track", files={"video": filmed([shot((1, 100))] * 8)}))["tracks"]
        assert track["person"] == "s1"
        for backend in backends.split(","):
            [face] = api.identify(orl(1, 3), backend=backend)
            assert face["candidates"][0]["person"] == "s1"
