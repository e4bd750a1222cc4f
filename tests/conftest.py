import functools
import os
import subprocess
from pathlib import Path
from uuid import uuid4

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings
from sqlalchemy import make_url, text

from facekeep.api import loopback
from facekeep.database import embedded
from facekeep.database.embedded import EmbeddedPostgres
from facekeep.database.engine import Database
from facekeep.metrics import Metrics
from facekeep.recognition.service import assemble
from facekeep.settings import Settings
from facekeep.vision import models
from facekeep.vision.pipeline import Pipeline
from facekeep.vision.weights import sha256_of
from tests.support import assets, forking
from tests.support.client import Api
from tests.support.networks import CachingRuntime
from tests.support.processes import ONE_THREAD, Server, run

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
hypothesis_settings.load_profile("seeded")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # torch's threads would spin beside other workers


@pytest.fixture(scope="session", autouse=True)
def own_environment():
    """A developer's own settings must never point a test at their data."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("FACEKEEP_")]:
            if not name.startswith("FACEKEEP_TEST_"):
                patch.delenv(name)
        if provider := os.environ.get("FACEKEEP_TEST_ONNX_PROVIDER"):
            patch.setenv("FACEKEEP_ONNX_PROVIDER", provider)
        yield


@pytest.fixture(scope="session")
def weights():
    return assets.weights_environment()


@pytest.fixture(scope="session", autouse=True)
def weights_hashed_once():
    """FaceNet's 90 MB would otherwise be read again for every service."""
    with pytest.MonkeyPatch.context() as patch:
        known, real = functools.cache(sha256_of), sha256_of
        patch.setattr(
            models.facenet, "sha256_of", lambda p: (known if p == assets.FACENET else real)(p)
        )
        yield


@pytest.fixture(scope="session")
def shared():
    """Larger sets of real photos, where a checkout has them beside it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs LFW and the sample photos in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    if url := os.environ.get("FACEKEEP_TEST_DATABASE_URL"):
        yield make_url(url)
        return
    server = EmbeddedPostgres(folder := tmp_path_factory.mktemp("postgres"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(embedded.OPTIONS, "fsync", "off")  # the tests of crashes start their own
        server.ensure_running()
    yield server.url
    server.release()
    subprocess.Popen(["rm", "-rf", folder])  # gigabytes, which nobody need wait for


@pytest.fixture(scope="session")
def new_database(postgres):
    """Makes databases as clones of a migrated one, and gives their URLs."""
    admin, names = Database(postgres), []

    def create(template):
        names.append(f"test_{uuid4().hex}")
        with admin.connect() as connection:
            connection.execute(text(f"CREATE DATABASE {names[-1]} TEMPLATE {template}"))
        return postgres.set(database=names[-1]).render_as_string(hide_password=False)

    migrated = Database(create("template0"))
    migrated.migrate()
    migrated.close()
    yield lambda empty=False: create("template0" if empty else names[0])
    with admin.connect() as connection:
        for name in names if "FACEKEEP_TEST_DATABASE_URL" in os.environ else ():
            connection.execute(text(f"DROP DATABASE {name} WITH (FORCE)"))
    admin.close()


@pytest.fixture
def database_url(new_database):
    return new_database()


@pytest.fixture
def database(database_url):
    opened = Database(database_url)
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def settings_for(weights):
    def make(backends=None, facenet=assets.FACENET, **others):
        return Settings(
            **{"models_dir": assets.MODELS} | others,
            facenet_weights=str(facenet),
            backends=backends,
        )

    return make


@pytest.fixture(scope="session")
def runtime(settings_for):
    """Shared, so that each network is loaded once."""
    return CachingRuntime(settings_for(threads=1), Metrics())


@pytest.fixture(scope="session")
def pipeline_of(settings_for, runtime):
    @functools.cache
    def make(backends, chosen=None):
        return Pipeline(models.switched_on(settings_for(backends))[chosen or backends], runtime)

    return make


@pytest.fixture(scope="session")
def vision(pipeline_of):
    return pipeline_of("sface")


@pytest.fixture
def new_api(settings_for, runtime, database_url):
    """Makes services in this process: replicas on one database, unless given another."""
    opened = []

    def make(*settings, url=database_url, **more):
        opened.append(Database(url))
        return Api.in_process(
            assemble(settings_for(*settings, **more), opened[-1], runtime, Metrics())
        )

    yield make
    for database in opened:
        database.close()


@pytest.fixture
def api(new_api):
    return new_api()


@pytest.fixture
def served(api):
    """The address and key of `api`'s service on a real socket, with its background tasks."""
    with loopback.serving(api.service) as (url, key), api.in_background():
        yield url, key


@pytest.fixture
def start_server(weights, tmp_path):
    """Starts real `facekeep serve` processes on one data folder."""
    servers = []

    def start(wait=True, **settings):
        environment = weights | {"FACEKEEP_DATA_DIR": str(tmp_path / "data")}
        environment |= {f"FACEKEEP_{name.upper()}": str(value) for name, value in settings.items()}
        servers.append(Server(environment, tmp_path / f"server-{len(servers)}.log"))
        return servers[-1].ready() if wait else servers[-1]

    yield start
    for server in servers:
        server.stop()
    if (tmp_path / "data" / "postgres").exists():
        EmbeddedPostgres(tmp_path / "data").release()


@pytest.fixture
def facekeep(weights, database_url, tmp_path):
    def call(*arguments, status=0, **settings):
        environment = weights | ONE_THREAD | {"FACEKEEP_DATABASE_URL": database_url} | settings
        forked = all(name.startswith("FACEKEEP_") for name in settings)  # Python reads the others
        done = (forking.run if forked else run)(environment, *arguments, cwd=tmp_path)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done.stdout if status in (0, 3) else done.stderr

    return call
