"""What the log costs a request, how a very long one pages, and what a watched camera costs."""

import os
import subprocess
import time

import numpy as np
import psutil
from PIL import Image
from sqlalchemy import text

from benchmarks.bench import Bench, median_ms, poster, show
from benchmarks.cameras import Loop
from facekeep.database.opening import open_database
from tests.support.processes import FACEKEEP
from tests.support.receivers import Receiver, mediamtx

ROUNDS = 12
MILLION = """
INSERT INTO sightings (gallery_id, id, person_id, at, until, camera, key, confidence)
SELECT g.id, gen_random_uuid(), CASE WHEN n % 50 > 0 THEN ids[1 + n % cardinality(ids)] END,
    now() - n * interval '2 s', now() - n * interval '2 s', 'camera ' || n % 7, 'admin', 0.999
FROM galleries g, generate_series(1, 1000000) n,
    LATERAL (SELECT array_agg(id) ids FROM people WHERE gallery_id = g.id) own
WHERE g.name = 'log'
"""
QUIET_SECONDS, BUSY_SECONDS = 60, 300


def log(bench: Bench) -> None:
    """Each burst is under a new camera's name, so that every request begins a visit."""
    settings = {
        "default": {"keep_sightings_days": 0},
        "log": {"keep_sightings_days": 30},
        "faces": {"keep_sightings_days": 30, "keep_unknown_faces": True},
        "hook": {"keep_sightings_days": 0},
    }
    with bench.server(settings) as server, Receiver(None) as dead:
        for gallery, setting in settings.items():
            server.api.patch(f"/galleries/{gallery}", json=setting)
        server.api.post("/webhooks", json={"url": dead.url, "gallery": "hook"})
        means: dict[str, list[float]] = {gallery: [] for gallery in settings}
        for number in range(ROUNDS):
            for gallery in settings:
                post = poster(server, gallery=gallery, camera=f"round {number}")
                started = time.perf_counter()
                for probe in bench.probes[:100]:
                    post(probe)
                means[gallery].append(10 * (time.perf_counter() - started))
                time.sleep(0.5)
        show("/identify, the mean of a burst", float(np.median(means["default"])), "ms")
        for gallery, label in {
            "log": "the log",
            "faces": "unknown faces too",
            "hook": "a dead webhook",
        }.items():
            show(
                f"… with {label}",
                float(np.median(np.divide(means[gallery], means["default"]))),
                "× as long",
            )

        with (
            open_database(bench.settings, create=False) as database,
            database.connect() as connection,
        ):
            connection.execute(text(MILLION))
            connection.execute(text("ANALYZE sightings"))
        old = server.api.read("/sightings", gallery="log", before=time.time() - 1.9e6)
        searches = {
            "the newest": {},
            "the oldest": {"cursor": old["next_cursor"]},
            "one person's": {"person": bench.enrolled[7][0].parent.name},
            "one camera's": {"camera": "camera 3"},
            "unknown ones": {"unknown": True},
            "a person's at a camera": {
                "person": bench.enrolled[7][0].parent.name,
                "camera": "round 1",
            },
        }
        for label, query in searches.items():
            page = median_ms(
                lambda q: server.api.read("/sightings", gallery="log", **q), [query] * 9
            )
            show(f"100 of a million sightings: {label}", page, "ms")


def watch(bench: Bench) -> None:

    noise = np.random.default_rng(0)
    wall = np.asarray(
        Image.open(bench.strangers[0]).resize((16, 9)).resize((1280, 720), Image.Resampling.BICUBIC)
    )
    grainy = [
        Image.fromarray((wall + noise.normal(0, 4, (720, 1280, 1))).clip(0, 255).astype(np.uint8))
        for _ in range(5)
    ]

    def scene(number: int, visitor: Image.Image | None) -> Image.Image:
        picture = grainy[number % len(grainy)].copy()
        if visitor:
            picture.paste(visitor, (200 + 4 * number, 200))
        return picture

    with bench.server() as server, mediamtx(bench.folder) as relay, Loop(relay.port) as camera:
        empty = camera.encoded(scene(number, None) for number in range(60))
        faces = (Image.open(photos[3]) for photos in bench.enrolled[:12])
        visits = [camera.encoded(scene(number, face) for number in range(90)) for face in faces]
        camera.play(empty, endlessly=True)
        command = [FACEKEEP, "watch", camera.url, "--url", server.url, "--key", server.key]
        process = psutil.Popen(command, env=os.environ, stdout=subprocess.PIPE, text=True)
        try:
            time.sleep(10)
            both = process, psutil.Process(server.process.pid)
            before = [sum(one.cpu_times()[:2]) for one in both]
            time.sleep(QUIET_SECONDS)
            for label, one, used in zip(("watch", "the service"), both, before, strict=True):
                show(
                    f"An empty 720p stream: {label}",
                    100 * (sum(one.cpu_times()[:2]) - used) / QUIET_SECONDS,
                    "% of a core",
                )
            delays = []
            for visit in visits:
                shown = camera.play(visit)
                line = process.stdout.readline()
                delays += (
                    [] if line.split()[1] in ("unknown", "unclear") else [time.monotonic() - shown]
                )
                time.sleep(4)
            show(
                f"From coming into view to the name, of {len(delays)}: the median",
                float(np.median(delays)),
                "s",
            )
            show("… the longest", max(delays), "s")
            show("Resident", process.memory_info().rss / 1e6, "MB")
            camera.play([packet for visit in visits for packet in visit], endlessly=True)
            time.sleep(BUSY_SECONDS)
            show(
                f"… after {BUSY_SECONDS // 60} more minutes of visitors",
                process.memory_info().rss / 1e6,
                "MB",
            )
        finally:
            process.terminate()
