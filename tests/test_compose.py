"""What Compose makes of our files. It needs no Docker engine for that."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from facekeep.settings import Settings

ROOT = Path(__file__).parents[1]
BROKER = "mqtt://me:a$b$$c@broker"


@pytest.fixture
def services(tmp_path):
    if not (compose := shutil.which("docker-compose")):
        pytest.skip("needs docker-compose on PATH")
    shutil.copy(ROOT / "docker-compose.yml", tmp_path)

    def read():
        printed = subprocess.check_output([compose, "config", "--format", "json"], cwd=tmp_path)
        return json.loads(printed.replace(b"$$", b"$"))["services"]  # it escapes what it prints

    return read


def test_it_needs_no_env_file(services):
    assert services()["facekeep"]["build"]["args"]["FACEKEEP_BACKENDS"] == "sface,facenet,rsc"


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_every_setting_in_an_env_file_arrives_whole(services, tmp_path, monkeypatch, quote):
    def write(name, **values):
        lines = (f"FACEKEEP_{key}={quote}{value}{quote}\r\n" for key, value in values.items())
        (tmp_path / name).write_text("".join(lines))

    write(".env", BACKENDS="sface", THREADS=3, MQTT_URL=BROKER, API_KEY="", DATA_DIR="/elsewhere")
    service = services()["facekeep"]
    for name, value in service["environment"].items():
        monkeypatch.setenv(name, value)
    settings = Settings()
    assert service["build"]["args"]["FACEKEEP_BACKENDS"] == "sface"
    assert (settings.backends, settings.threads, settings.api_key) == (("sface",), 3, None)
    assert (settings.mqtt_url.get_secret_value(), settings.data_dir) == (BROKER, Path("/data"))
