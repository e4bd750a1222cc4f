"""What a service costs while nothing happens."""

import time

import psutil
from sqlalchemy import text

from benchmarks.bench import Bench
from facekeep.database.embedded import EmbeddedPostgres
from facekeep.database.engine import Database
from tests.support.client import ok

SECONDS = 60
COUNT = text("SELECT xact_commit + xact_rollback FROM pg_stat_database WHERE datname = :name")


def run(bench: Bench) -> None:
    with bench.server() as server:
        ok(server.api.patch("/galleries/default", json={"keep_sightings_days": 1}))
        ok(server.api.post("/webhooks", json={"url": "http://127.0.0.1:9/"}), 201)
        url = EmbeddedPostgres(bench.folder / "data").url
        database, process = Database(url), psutil.Process(server.process.pid)

        def totals() -> tuple[int, float]:
            with database.connect() as connection:
                transactions = connection.execute(COUNT, {"name": url.database}).scalar_one()
            return transactions, sum(process.cpu_times()[:2])

        time.sleep(15)  # Postgres reports its counts up to ten seconds late
        before = totals()
        time.sleep(SECONDS)
        transactions, cpu = ((b - a) / SECONDS for a, b in zip(before, totals(), strict=True))
        print(f"{transactions:.1f} transactions a second, and {cpu:.1%} of a core")
