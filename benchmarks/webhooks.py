"""How fast a backlog of events reaches its receivers."""

from sqlalchemy import text

from benchmarks.bench import Bench, show
from facekeep.database.opening import open_database
from tests.support.client import ok
from tests.support.processes import eventually
from tests.support.receivers import Receiver

EVENTS = 1000
BACKLOG = f"""
INSERT INTO deliveries (gallery_id, id, receiver_id, visit_id, type, at, key, due)
SELECT gallery_id, gen_random_uuid(), id, gen_random_uuid(), 'unknown.seen', now(), 'admin', now()
FROM receivers, generate_series(1, {EVENTS});
NOTIFY facekeep
"""


def run(bench: Bench) -> None:
    """Each time beside a receiver that never answers, and has as many waiting."""
    with bench.server(galleries=()) as server, open_database(bench.settings) as database:
        for seconds in (0, 0.5):
            with Receiver(None) as hanging, Receiver(seconds=seconds) as receiver:
                urls = hanging.url, receiver.url
                hooks = [ok(server.api.post("/webhooks", json={"url": url}), 201) for url in urls]
                with database.connect() as connection:
                    connection.execute(text(BACKLOG))
                eventually(lambda: len(receiver.times) >= EVENTS)
                took = receiver.times[-1] - receiver.times[0] + seconds
                show(f"To a receiver that takes {seconds} s", EVENTS / took, "events a second")
                for hook in hooks:
                    ok(server.api.delete(f"/webhooks/{hook['id']}"), 204)
