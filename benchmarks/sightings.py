"""What the log costs a request, and how a very long one is read and moved."""

import time

import numpy as np
from sqlalchemy import text

from benchmarks.bench import Bench, median_ms, poster, seconds, show
from facekeep.client import Client
from facekeep.database.opening import open_database
from tests.support.receivers import Receiver

ROUNDS = 12
VISITS = """
INSERT INTO sightings (gallery_id, id, person_id, at, until, camera, key, confidence)
SELECT g.id, gen_random_uuid(), CASE WHEN n % 50 > 0 THEN ids[1 + n % cardinality(ids)] END,
    now() - n * interval '2 s', now() - n * interval '2 s', 'camera ' || n % 7, 'admin', 0.999
FROM galleries g, generate_series(1, :count) n,
    LATERAL (SELECT array_agg(id) ids FROM people WHERE gallery_id = g.id) own
WHERE g.name = :gallery
"""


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


def fill(bench: Bench, gallery: str, count: int) -> None:
    with open_database(bench.settings) as database, database.connect() as connection:
        connection.execute(text(VISITS), {"gallery": gallery, "count": count})
        connection.execute(text("VACUUM ANALYZE sightings"))


def million(bench: Bench) -> None:
    with bench.server(["log"]) as server:
        server.api.patch("/galleries/log", json={"keep_sightings_days": 30})
        fill(bench, "log", 10**6)
        old = server.api.read("/sightings", gallery="log", before=time.time() - 1.9e6)
        searches = {
            "the newest": {},
            "the oldest": {"cursor": old["next_cursor"]},
            "one person's": {"person": bench.enrolled[7][0].parent.name},
            "one camera's": {"camera": "camera 3"},
            "unknown ones": {"unknown": True},
            "a person's at a camera": {
                "person": bench.enrolled[7][0].parent.name,
                "camera": "camera 1",
            },
        }
        for label, query in searches.items():
            page = median_ms(
                lambda q: server.api.read("/sightings", gallery="log", **q), [query] * 9
            )
            show(f"100 of a million sightings: {label}", page, "ms")
        with Client(server.url, server.key) as client, (bench.folder / "log.csv").open("wb") as out:
            took = seconds(client.download, "/sightings/export", out, {"gallery": "log"})
        show("All of them as CSV", took, "s")
    archive, elsewhere = bench.folder / "log.jsonl.gz", {"FACEKEEP_DATA_DIR": f"{bench.folder}/new"}
    show("facekeep export", seconds(bench.command, "export", archive, "-g", "log"), "s")
    show("facekeep restore", seconds(bench.command, "restore", archive, **elsewhere), "s")
