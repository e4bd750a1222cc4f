"""What the service's cameras cost, and how soon they name a visitor."""

import time
from contextlib import ExitStack

import numpy as np
import psutil
from PIL import Image

from benchmarks.bench import Bench, show
from benchmarks.looping import RATE, SIZE, Film, Loop
from tests.support.cameras import mediamtx
from tests.support.client import ok
from tests.support.processes import Server, eventually
from tests.support.receivers import Receiver

CAMERAS, VISITS, QUIET_SECONDS = 16, 16, 20
VISIT_SECONDS, BETWEEN_SECONDS = 1, 2.3  # so that visits begin at all points between two looks


def run(bench: Bench) -> None:
    empty, visits = _films(bench)
    with bench.server() as server, mediamtx(bench.folder) as relay, ExitStack() as stack:
        receiver = stack.enter_context(Receiver())
        ok(server.api.post("/webhooks", json={"url": receiver.url}), 201)
        base, memory = _idle_percent(server), _memory_mb(server)
        show("The service without a camera", base, "% of a core")
        loops: list[Loop] = []
        for count in (1, CAMERAS):
            while len(loops) < count:
                loops.append(stack.enter_context(Loop(relay.port, name := f"camera{len(loops)}")))
                loops[-1].play(empty, endlessly=True)
                ok(server.api.post("/cameras", json={"name": name, "source": loops[-1].url}), 201)
            eventually(lambda: _statuses(server) == {"online"})
            time.sleep(8)
            show(
                f"{count} idle at 720p: each", (_idle_percent(server) - base) / count, "% of a core"
            )
            show("… and in memory", (_memory_mb(server) - memory) / count, "MB")
        _time_visits(loops, visits, receiver)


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


def _time_visits(loops: list[Loop], visits: dict[str, Film], receiver: Receiver) -> None:
    delays = []
    for loop, (person, film) in zip(loops, visits.items(), strict=False):
        shown, before = loop.play(film), len(receiver.requests)
        while (waited := time.monotonic() - shown) < BETWEEN_SECONDS:
            if ("person.seen", person) in receiver.events[before:]:
                delays.append(waited)
                break
            time.sleep(0.01)
        time.sleep(max(0, shown + BETWEEN_SECONDS - time.monotonic()))
    time.sleep(10)
    noticed = len({event["data"]["camera"] for event in receiver.bodies})
    show(f"Of {len(visits)} visits of {VISIT_SECONDS} s: told of", noticed, "")
    show("… named", len(delays), "")
    show("From coming into view to the webhook: the median", float(np.median(delays)), "s")
    show("… the longest", max(delays), "s")


def _statuses(server: Server) -> set[str]:
    return {camera["status"] for camera in server.api.read("/cameras")["items"]}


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
