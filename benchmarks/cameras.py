"""What the service's cameras cost, and how soon they name a visitor."""

import time
from contextlib import ExitStack
from itertools import cycle

import av
import numpy as np
import psutil
from PIL import Image

from benchmarks.bench import Bench, show
from benchmarks.looping import RATE, SIZE, Film, Loop
from tests.support.cameras import mediamtx
from tests.support.client import ok
from tests.support.processes import Server, eventually
from tests.support.receivers import Receiver

COUNTS, VISITS, QUIET_SECONDS = (1, 8, 16), 16, 10
VISIT_SECONDS, BETWEEN_SECONDS = 1, 2.1  # so that visits begin at all points between two looks


def run(bench: Bench) -> None:
    empty, visits = _films(bench)
    show("Decoding the stream exactly, and nothing else", _decoding_percent(empty), "% of a core")
    with bench.server() as server, mediamtx(bench.folder) as relay, ExitStack() as stack:
        receiver = stack.enter_context(Receiver())
        ok(server.api.post("/webhooks", json={"url": receiver.url}), 201)
        base, memory = _idle_percent(server), _memory_mb(server)
        show("The service without a camera", base, "% of a core")
        loops: list[Loop] = []
        for count in COUNTS:
            while len(loops) < count:
                loops.append(stack.enter_context(Loop(relay.port, name := f"camera{len(loops)}")))
                loops[-1].play(empty, endlessly=True)
                ok(server.api.post("/cameras", json={"name": name, "source": loops[-1].url}), 201)
            eventually(lambda: set(_statuses(server)) <= {"online", "overloaded"})
            time.sleep(8)
            show(
                f"{count} idle at 720p: each", (_idle_percent(server) - base) / count, "% of a core"
            )
            show("… and in memory", (_memory_mb(server) - memory) / count, "MB")
            if count > 1:
                _time_visits(loops, visits, receiver)
                show(
                    "… cameras that then say overloaded", _statuses(server).count("overloaded"), ""
                )


def _films(bench: Bench) -> tuple[Film, dict[str, Film]]:
    noise = np.random.default_rng(0)
    wall = np.asarray(Image.open(bench.strangers[0]).resize((16, 9)).resize(SIZE))
    grain = (noise.normal(0, 4, (*wall.shape[:2], 1)) for _ in range(5))
    grainy = [Image.fromarray((wall + one).clip(0, 255).astype(np.uint8)) for one in grain]

    def scene(number: int, visitor: Image.Image | None) -> Image.Image:
        picture = grainy[number % len(grainy)].copy()
        if visitor:
            picture.paste(visitor, (200 + 4 * number, 200))
        return picture

    def visit(face: Image.Image) -> Film:
        return Loop.encoded(scene(number, face) for number in range(VISIT_SECONDS * RATE))

    visits = {own[3].parent.name: visit(Image.open(own[3])) for own in bench.enrolled[:VISITS]}
    return Loop.encoded(scene(number, None) for number in range(2 * RATE)), visits


def _decoding_percent(film: Film) -> float:
    decoder, started = av.CodecContext.create("h264", "r"), time.process_time()
    decoder.thread_count = 1
    for data, _ in 5 * film:
        decoder.decode(av.Packet(data))
    return 100 * (time.process_time() - started) / (5 * len(film) / RATE)


def _time_visits(loops: list[Loop], visits: dict[str, Film], receiver: Receiver) -> None:
    """One after another, each camera in turn."""
    shown, before = {}, len(receiver.requests)
    for loop, (person, film) in zip(cycle(loops), visits.items()):
        shown[person] = loop.play(film)
        time.sleep(BETWEEN_SECONDS)
    time.sleep(5)
    told = zip(receiver.events[before:], receiver.times[before:], strict=True)
    delays = [at - shown[person] for (_, person), at in told if person in shown]
    show(f"… of {len(visits)} visits of {VISIT_SECONDS} s, named", len(delays), "")
    show("… from coming into view to the webhook: the median", float(np.median(delays)), "s")
    show("… the longest", max(delays), "s")


def _statuses(server: Server) -> list[str]:
    return [camera["status"] for camera in server.api.read("/cameras")["items"]]


def _processes(server: Server) -> list[psutil.Process]:
    """The service, its decoders and its database."""
    service = psutil.Process(server.process.pid)
    return [service, *service.children(recursive=True)]


def _idle_percent(server: Server) -> float:
    processes = _processes(server)
    before = sum(sum(one.cpu_times()[:2]) for one in processes)
    time.sleep(QUIET_SECONDS)
    return 100 * (sum(sum(one.cpu_times()[:2]) for one in processes) - before) / QUIET_SECONDS


def _memory_mb(server: Server) -> float:
    return sum(one.memory_full_info().pss for one in _processes(server)) / 1e6
