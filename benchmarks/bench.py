"""What every part shares: photos, a real server, and timing."""

import http.client
import json
import os
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil
from urllib3 import encode_multipart_formdata

from facekeep.metrics import Metrics
from facekeep.settings import Settings
from facekeep.vision import models
from facekeep.vision.pipeline import Pipeline
from facekeep.vision.runtime import Runtime
from tests.support import assets
from tests.support.processes import FACEKEEP, Server

PEOPLE = 200
EVERY_BACKEND = "sface,arcface,facenet,rsc"


class Bench:
    def __init__(self, lfw: Path, folder: Path) -> None:
        self.lfw, self.folder = lfw, folder
        self.environment = assets.weights_environment() | {
            "FACEKEEP_DATA_DIR": str(folder / "data")
        }

    @cached_property
    def settings(self) -> Settings:
        """The server's own, for work in this process."""
        return Settings(
            models_dir=assets.MODELS,
            facenet_weights=str(assets.FACENET),
            data_dir=self.folder / "data",
            backends=EVERY_BACKEND,
        )

    @cached_property
    def pipelines(self) -> dict[str, Pipeline]:
        runtime, on = Runtime(self.settings, Metrics()), models.switched_on(self.settings)
        return {name: Pipeline(model, runtime) for name, model in on.items()}

    @property
    def vision(self) -> Pipeline:
        """The default backend's."""
        return next(iter(self.pipelines.values()))

    @cached_property
    def everyone(self) -> list[list[Path]]:
        return [sorted(folder.iterdir()) for folder in sorted(self.lfw.iterdir())]

    @cached_property
    def enrolled(self) -> list[list[Path]]:
        return [photos for photos in self.everyone if len(photos) > 3][::3][:PEOPLE]

    @cached_property
    def strangers(self) -> list[Path]:
        return [photos[0] for photos in self.everyone if len(photos) == 1]

    @cached_property
    def probes(self) -> list[bytes]:
        """Enrolled people and strangers in turn."""
        pairs = zip(self.enrolled[::2], self.strangers[::20], strict=False)
        return [file.read_bytes() for own, stranger in pairs for file in (own[3], stranger)]

    @contextmanager
    def server(
        self, galleries: Iterable[str] = ("default",), backends: str = ""
    ) -> Iterator[Server]:
        """With default settings, and 200 people of 3 photos in each gallery."""
        environment = self.environment | {"FACEKEEP_BACKENDS": backends}
        server = Server(environment, self.folder / "server.log").ready()
        try:
            filled = {gallery["name"] for gallery in server.api.read("/galleries")["items"]}
            for gallery in set(galleries) - filled:
                for photos in self.enrolled:
                    for photo in photos[:3]:
                        fields = {"face": "center", "force": True, "gallery": gallery}
                        server.api.send(
                            "/faces", photo.read_bytes(), person=photo.parent.name, **fields
                        )
                server.api.read(f"/galleries/{gallery}")  # waits for calibration
            yield server
        finally:
            server.stop()

    def command(self, *arguments: object, **settings: str) -> None:
        done = subprocess.run(
            [FACEKEEP, *map(str, arguments)],
            env=os.environ | self.environment | settings,
            capture_output=True,
        )
        if done.returncode not in (0, 3):
            raise RuntimeError(done.stderr.decode())


def poster(server: Server, path: str = "/identify", **fields: str) -> Callable[[bytes], dict]:
    """One keep-alive connection. The client shares the cores, so it is a light one."""
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc)
    used = time.monotonic()

    def post(photo: bytes) -> dict:
        nonlocal used
        if time.monotonic() - used > 2:  # the server may have closed it
            connection.close()
        body, kind = encode_multipart_formdata({"image": ("photo", photo), **fields})
        connection.request("POST", path, body, {"Content-Type": kind, "X-API-Key": server.key})
        response = connection.getresponse()
        answer, used = json.loads(response.read()), time.monotonic()
        if response.status >= 300:
            raise RuntimeError(answer)
        return answer

    return post


def median_ms(work: Callable, inputs: Iterable) -> float:
    """The first input warms up, and is not counted."""
    return 1000 * float(np.median([seconds(work, one) for one in inputs][1:]))


def seconds(work: Callable, *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - started


def resident_mb(server: Server) -> float:
    return psutil.Process(server.process.pid).memory_info().rss / 1e6


def show(label: str, value: float, unit: str) -> float:
    print(f"{label:<62}{value:>10.2f} {unit}", flush=True)
    return value
