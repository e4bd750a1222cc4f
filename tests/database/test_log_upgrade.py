"""A log from before there were three outcomes opens whole, from its database or its archive."""

import gzip
import json

import alembic.command
from sqlalchemy import text

from facekeep.database.engine import Database
from tests.support.client import ok
from tests.support.photos import orl

ID = "'00000000-0000-0000-0000-000000000001'::uuid"
SCHEMA_0007 = f"""
INSERT INTO galleries (id, name, stranger_rate, keep_sightings_days) VALUES ({ID}, 'old', 0.01, 9);
INSERT INTO sightings (gallery_id, id, at, until, key, reason)
    SELECT {ID}, gen_random_uuid(), now(), now(), 'admin', reason
    FROM unnest(ARRAY['below_threshold', 'poor_quality', 'known_stranger']) reason;
INSERT INTO visits (gallery_id, id, source, at, until, view, company)
    SELECT gallery_id, id, 'key admin', at, until, 0, '{{}}' FROM sightings
    WHERE reason = 'below_threshold';
"""
OUTCOMES = {"below_threshold": "unknown", "poor_quality": "unclear", "known_stranger": "unknown"}


def outcomes(api):
    return {one["reason"]: one["outcome"] for one in api.read("/sightings", gallery="old")["items"]}


def as_version_3(archive):
    records = [json.loads(line) for line in gzip.decompress(archive).splitlines()]
    records[0]["version"] = 3
    lines = (json.dumps({k: v for k, v in one.items() if k != "unclear"}) for one in records)
    return gzip.compress("".join(f"{line}\n" for line in lines).encode())


def test_each_old_sighting_gets_the_outcome_that_its_reason_implies(
    new_api, new_database, monkeypatch
):
    database, upgrade = Database(url := new_database(empty=True)), alembic.command.upgrade
    with monkeypatch.context() as patch:
        patch.setattr(alembic.command, "upgrade", lambda config, _: upgrade(config, "0007"))
        database.migrate()
    with database.connect() as connection:
        connection.execute(text(SCHEMA_0007))
    database.migrate()
    database.close()
    upgraded, restored = new_api(url=url), new_api(url=new_database())
    assert outcomes(upgraded) == OUTCOMES
    ok(restored.post("/restore", files={"archive": as_version_3(upgraded.get("/export").content)}))
    assert outcomes(restored) == OUTCOMES
    upgraded.identify(orl(1), gallery="old")
    assert outcomes(upgraded) == OUTCOMES
