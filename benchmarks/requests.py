"""Whole HTTP requests against a gallery of 200 people."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice

from PIL import Image

from benchmarks import peers
from benchmarks.bench import Bench, median_ms, poster, resident_mb, show
from facekeep.settings import usable_cores
from tests.support.photos import saved
from tests.support.processes import Server

CLIENTS = 8


def latency(bench: Bench) -> None:
    with bench.server() as server:
        ours = show("Facekeep /identify", median_ms(poster(server), bench.probes), "ms")
        show(
            "Facekeep /identify, rsc", median_ms(poster(server, backend="rsc"), bench.probes), "ms"
        )
    stock = peers.latency_ms(peers.stock, (usable_cores(), 40), bench.probes)
    show("facenet-pytorch in process, smallest face 40 px", stock, "ms")
    show(
        "dlib HOG + ResNet in process",
        peers.latency_ms(peers.hog_resnet, (), bench.probes[:100]),
        "ms",
    )
    show("Facekeep is faster than facenet-pytorch by", stock / ours, "×")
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
    with bench.server() as server:
        ours = show(
            f"Facekeep, {CLIENTS} clients", _requests_a_second(server, bench.probes, 1200), "/s"
        )
    stock = peers.photos_a_second(peers.stock, (1, 40), bench.probes, usable_cores())
    show("facenet-pytorch, a one-thread process on each core", stock, "/s")
    dlib = peers.photos_a_second(peers.hog_resnet, (), bench.probes[:100], usable_cores())
    show("dlib HOG + ResNet, a process on each core", dlib, "/s")
    show("Facekeep is faster than facenet-pytorch by", ours / stock, "×")


def large_photo(bench: Bench) -> None:
    """An LFW photo, enlarged, on a wall of others' clothes and backgrounds for texture."""
    photo = Image.new("RGB", (4032, 3024))
    for number, file in enumerate(bench.strangers[: 17 * 61]):
        photo.paste(
            Image.open(file).crop((0, 200, 250, 250)), (number % 17 * 250, number // 17 * 50)
        )
    photo.paste(Image.open(bench.enrolled[0][3]).resize((1200, 1200)), (1400, 900))
    photos = [saved(photo, "JPEG", quality=92)] * 6
    with bench.server() as server:
        ours = show("Facekeep /identify, 12 MP", median_ms(poster(server), photos * 2), "ms")
    stock = show(
        "facenet-pytorch, defaults", peers.latency_ms(peers.stock, (usable_cores(),), photos), "ms"
    )
    show("dlib HOG + ResNet", peers.latency_ms(peers.hog_resnet, (), photos[:2]), "ms")
    show("Facekeep is faster than facenet-pytorch by", stock / ours, "×")


def memory(bench: Bench) -> None:
    """One request in 20 goes to the rsc backend."""
    with bench.server() as server:
        for done in range(4000, 20_001, 4000):
            _requests_a_second(server, bench.probes, 3800)
            _requests_a_second(server, bench.probes, 200, backend="rsc")
            show(f"Resident after {done:,} requests", resident_mb(server), "MB")
