"""Whole HTTP requests against a gallery of 200 people."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks import inputs, peers
from benchmarks.bench import EVERY_BACKEND, Bench, median_ms, poster, resident_mb, show
from facekeep.settings import usable_cores
from facekeep.vision.detectors.yunet import SMALLEST
from tests.support.photos import saved
from tests.support.processes import Server

CLIENTS = 8


def latency(bench: Bench) -> None:
    """Each peer is timed right beside its counterpart, in rounds, since a machine's pace drifts."""
    rivals = [
        ("sface", "facenet-pytorch", peers.stock, usable_cores(), SMALLEST),
        ("sface", "OpenCV's own classes", peers.opencv),
        ("arcface", "insightface", peers.insightface),
    ]
    with bench.server(backends=EVERY_BACKEND) as server:
        for backend, name, *peer in rivals:
            post, shares = poster(server, backend=backend), [bench.probes[n::9] for n in range(9)]
            with peers.timer(*peer) as peer_ms:
                rounds = [(median_ms(post, photos), peer_ms(photos)) for photos in shares]
            ours, theirs = np.median(rounds, axis=0)
            show(f"/identify, {backend}", ours, "ms")
            show("  faster by", show(f"  {name}, in process", theirs, "ms") / ours, "×")
        for backend in ("facenet", "rsc"):
            show(
                f"/identify, {backend}",
                median_ms(poster(server, backend=backend), bench.probes),
                "ms",
            )
    with peers.timer(peers.hog_resnet) as peer_ms:
        show("dlib HOG + ResNet", peer_ms(bench.probes[:30]), "ms")
    started = time.perf_counter()
    with bench.server(galleries=()):
        show("Warm start, with the embedded database", time.perf_counter() - started, "s")


def _requests_a_second(server: Server, photos: list[bytes], count: int, **fields: str) -> float:
    def client(number: int) -> None:
        post = poster(server, **fields)
        for photo in islice(cycle(photos), number, count, CLIENTS):
            post(photo)

    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, range(CLIENTS)))
    return count / (time.perf_counter() - started)


def throughput(bench: Bench) -> None:
    with bench.server() as server, peers.counter(peers.stock, 1, SMALLEST) as peer_rate:
        rounds = [
            (_requests_a_second(server, photos, 400), peer_rate(photos))
            for photos in (bench.probes[n::5] for n in range(5))
        ]
    ours, stock = np.mean(rounds, axis=0)
    show(f"Facekeep, {CLIENTS} clients", ours, "/s")
    show("facenet-pytorch, a one-thread process on each core", stock, "/s")
    with peers.counter(peers.hog_resnet) as peer_rate:
        show("dlib HOG + ResNet, a process on each core", peer_rate(bench.probes[:30]), "/s")
    show("Facekeep is faster than facenet-pytorch by", ours / stock, "×")


def empty_frame(bench: Bench) -> None:
    frames = [
        saved(inputs.wall(bench, (1280, 720), 100 * n), "JPEG", quality=90) for n in range(30)
    ]
    with bench.server() as server:
        posts = [poster(server, backend=backend) for backend in ("sface", "facenet")]
        frames = [frame for frame in frames if not any(post(frame)["faces"] for post in posts)]
        ours, facenet = (median_ms(post, frames * 3) for post in posts)
    show("/identify, a 720p frame with no face", ours, "ms")
    show("  faster by", show("  the same with facenet", facenet, "ms") / ours, "×")


def crowd(bench: Bench) -> None:
    photos = [inputs.crowd(bench, 15 * n) for n in range(10)]
    with bench.server() as server, peers.timer(peers.opencv) as peer_ms:
        ours = show("/identify, 30 faces", median_ms(poster(server), photos * 2), "ms")
        show("  faster by", show("  OpenCV's own classes", peer_ms(photos), "ms") / ours, "×")


def large_photo(bench: Bench) -> None:
    photo = inputs.large_photo(bench)
    photos = [saved(photo, "JPEG", quality=92)] * 6
    with bench.server() as server:
        ours = show("Facekeep /identify, 12 MP", median_ms(poster(server), photos * 2), "ms")
        show("  the same with facenet", median_ms(poster(server, backend="facenet"), photos), "ms")
    with bench.server() as server:
        largest = photo.resize((8064, 6048))
        largest.paste(Image.open(bench.enrolled[1][3]).resize((180, 180)), (500, 500))
        show(
            "Facekeep, 48 MP with a 75 px face",
            median_ms(poster(server), [saved(largest, "JPEG")] * 3),
            "ms",
        )
        peak = Path(f"/proc/{server.process.pid}/status").read_text().partition("VmHWM:")[2]
        show("  peak resident", int(peak.split()[0]) * 1024 / 1e6, "MB")
    with peers.timer(peers.stock, usable_cores()) as peer_ms:
        stock = show("facenet-pytorch, defaults", peer_ms(photos[:3]), "ms")
    show("Facekeep is faster than facenet-pytorch by", stock / ours, "×")


def memory(bench: Bench) -> None:
    with bench.server(["memory"]) as server:
        for done in (4000, 8000):
            _requests_a_second(server, bench.probes, 4000, gallery="memory")
            show(
                f"Resident after {done:,} requests from {CLIENTS} clients",
                resident_mb(server),
                "MB",
            )
        time.sleep(4)
        show("  four seconds later", resident_mb(server), "MB")
        post = poster(server, gallery="memory")
        busy = [post(photo) and resident_mb(server) for photo in bench.probes]
        show("  at most, while one client asks", max(busy), "MB")
        for backend in ("facenet", "rsc"):
            _requests_a_second(server, bench.probes, 200, gallery="memory", backend=backend)
        show("Resident once facenet and rsc have been used too", resident_mb(server), "MB")
