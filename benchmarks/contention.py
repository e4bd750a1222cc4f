"""One photo beside other callers' bulk work, and what that work leaves behind."""

import base64
import http.client
import select
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
import psutil
from PIL import Image
from urllib3 import encode_multipart_formdata

from benchmarks.bench import Bench, poster, resident_mb, show
from benchmarks.inputs import walk
from tests.support.photos import saved
from tests.support.processes import Server

HD, UHD = (1920, 1080), (3840, 2160)
Load = tuple[str, bytes, str]  # a route, a body and its type


def load(path: str, *fields: tuple[str, bytes | str]) -> Load:
    parts = [(name, ("file", one) if isinstance(one, bytes) else one) for name, one in fields]
    return path, *encode_multipart_formdata(parts)


def frame(bench: Bench, size: tuple[int, int]) -> bytes:
    wall = Image.open(bench.strangers[0]).resize((12, 9)).resize(size, Image.Resampling.BICUBIC)
    grain = np.random.default_rng(0).normal(0, 4, (size[1], size[0], 1))
    wall = Image.fromarray((np.asarray(wall) + grain).clip(0, 255).astype(np.uint8))
    wall.paste(Image.open(bench.enrolled[0][3]).resize((500, 500)), (200, 200))
    return saved(wall, "JPEG", quality=85)


def send(server: Server, request: Load) -> http.client.HTTPConnection:
    path, body, kind = request
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc)
    connection.request("POST", path, body, {"Content-Type": kind, "X-API-Key": server.key})
    return connection


@contextmanager
def busy(server: Server, loads: list[Load]) -> Iterator[None]:
    """A client for each, who sends it again and again, and hangs up at the end."""
    over = threading.Event()

    def client(request: Load) -> None:
        while not over.is_set():
            connection = send(server, request)
            while not (over.is_set() or select.select([connection.sock], [], [], 0.2)[0]):
                pass
            if not over.is_set():
                response = connection.getresponse()
                answer = response.read()
                assert response.status == 200, answer
            connection.close()

    clients = [threading.Thread(target=client, args=[request]) for request in loads]
    for thread in clients:
        thread.start()
    time.sleep(2)
    yield
    over.set()
    for thread in clients:
        thread.join()


def large_group(bench: Bench, server: Server) -> Load:
    """Nearly 50,000 faces: one part of 250 photos, 180 times."""
    files = [("image", file.read_bytes()) for file in bench.strangers[:250]]
    answer = server.api.post("/group/parts", files=files).json()
    part = base64.b64decode(answer["part"])
    return load("/group", *[("part", part)] * (49_000 // len(answer["faces"])))


def photo_beside_bulk(bench: Bench) -> None:
    hd, uhd = ([("image", frame(bench, size))] * 16 for size in (HD, UHD))
    times = [("at", str(number / 4)) for number in range(16)]
    clip = load("/track", ("video", walk(bench, HD, 1, 5)))
    photos = load("/group", *[("image", file.read_bytes()) for file in bench.strangers[:300]])
    with bench.server() as server:
        post, process = poster(server), psutil.Process(server.process.pid)

        def milliseconds() -> np.ndarray:
            taken = []
            for photo in bench.probes[:80]:
                time.sleep(0.05)
                started = time.perf_counter()
                post(photo)
                taken.append(1000 * (time.perf_counter() - started))
            return np.percentile(taken, [50, 95])

        group = large_group(bench, server)
        mixes = {
            "8 bursts of 1080p": [load("/track", *hd)] * 8,
            "8 live bursts of 1080p": [load("/track/live", *hd, *times)] * 8,
            "8 bursts of 4K": [load("/track", *uhd)] * 8,
            "4 clips of 1080p": [clip] * 4,
            "2 groups of 50,000 faces": [group] * 2,
            "2 of each": [load("/track/live", *hd, *times), load("/track", *uhd), clip, photos] * 2,
        }
        milliseconds()
        idle = show("/identify alone", milliseconds()[0], "ms")
        for name, loads in mixes.items():
            with busy(server, loads):
                median, slow = milliseconds() / idle
            show(f"… beside {name}", median, f"×; 1 in 20 over {slow:.1f}×")
            before = sum(process.cpu_times()[:2])
            time.sleep(3)
            show(
                "    the service's work after they hang up",
                sum(process.cpu_times()[:2]) - before,
                "s",
            )


def memory_after_clips(bench: Bench) -> None:
    clip = load("/track", ("video", walk(bench, UHD, 1, 2)))
    with bench.server() as server:
        post = poster(server)
        for photo in bench.probes[:50]:
            post(photo)
        show("Resident before", resident_mb(server), "MB")
        for _ in range(3):
            for connection in [send(server, clip) for _ in range(6)]:
                assert connection.getresponse().status == 200
        show("… right after eighteen 4K clips", resident_mb(server), "MB")
        time.sleep(8)
        show("… 8 s later", resident_mb(server), "MB")
