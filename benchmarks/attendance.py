"""A month's attendance of a large gallery, and what a check for liveness adds to a request."""

from datetime import date, timedelta

from sqlalchemy import text

from benchmarks.bench import Bench, median_ms, poster, show
from facekeep.database.opening import open_database
from tests.support.client import ok

MONTH = """
INSERT INTO people (gallery_id, name, name_key, sort_key, created_at)
SELECT id, 'Member ' || n, 'member ' || n, 'member ' || n, now() - interval '1 year'
FROM galleries, generate_series(1, 5000) n WHERE name = 'gym';
INSERT INTO sightings (gallery_id, id, person_id, at, until, key, confidence)
SELECT p.gallery_id, gen_random_uuid(), p.id, at, at + interval '20 s', 'admin', 0.999
FROM people p, generate_series(1, 31) day, generate_series(0, 1) visit,
    LATERAL (SELECT now() - (day - visit / 3.0 - p.id % 997 / 9970.0) * interval '1 day' AS at) t
WHERE p.name LIKE 'Member %' AND (p.id + day) % 7 > 1;
ANALYZE
"""


def run(bench: Bench) -> None:
    with bench.server() as server:
        for label, fields in (("without", {}), ("with", {"liveness": "true"})):
            show(
                f"One photo {label} liveness",
                median_ms(poster(server, **fields), bench.probes),
                "ms",
            )
        gym = {"name": "gym", "keep_sightings_days": 90, "time_zone": "Europe/Berlin"}
        ok(server.api.post("/galleries", json=gym), 201)
        with open_database(bench.settings) as database, database.connect() as connection:
            connection.execute(text(MONTH))
        month = f"gallery=gym&since={date.today() - timedelta(30)}"
        for label, path in {
            "JSON": f"/attendance?{month}",
            "CSV": f"/attendance/export?{month}",
            "the absent": f"/attendance?{month}&absent=true",
        }.items():
            took = median_ms(lambda one: server.api.get(one).raise_for_status(), [path] * 4)
            show(f"31 days of 5,000 people, twice on 5 days a week: {label}", took / 1000, "s")
