"""Tells the MQTT broker which cameras the service has, and whether each works."""

from functools import partial

from sqlalchemy import select

from facekeep.database.engine import Database
from facekeep.database.tables import Cameras, Galleries
from facekeep.events.mqtt import Broker
from facekeep.tasks.scheduler import Task, digest

WORKS = Cameras.enabled & ~Cameras.told_offline & Cameras.last_frame_at.is_not(None)


def tasks(database: Database, broker: Broker | None) -> list[Task]:
    if not broker:
        return []
    run, changes = (
        partial(broker.set_cameras, partial(_read, database)),
        digest(Cameras.id, Cameras.name, WORKS),
    )
    return [Task("announcing cameras", run, watch=changes, rest=0.2, wake=broker.changed)]


def _read(database: Database) -> dict[tuple[str, str], bool]:
    with database.connect() as connection:
        rows = connection.execute(select(Galleries.name, Cameras.name, WORKS).join(Cameras))
        return {(gallery, name): works for gallery, name, works in rows}
