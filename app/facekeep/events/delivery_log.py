"""The last day's deliveries and their results, and how much still waits."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from uuid import UUID

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import Connection, case, func, select, update

from facekeep.database.engine import Database
from facekeep.database.notifications import notify
from facekeep.database.paging import Order, Page, Window, moment, paginate
from facekeep.database.tables import Deliveries, Galleries, People, Receivers
from facekeep.errors import NotFoundError
from facekeep.events.deliveries import WAITING
from facekeep.events.outbox import BEFORE_ALL

State = Literal["waiting", "delivered", "failed"]


@dataclass(frozen=True)
class Logged:
    id: UUID
    receiver_id: UUID
    gallery: str
    type: str
    at: datetime
    camera: str | None
    person: str | None
    display_name: str | None
    state: State
    tries: int
    error: str | None


_STATE = case((WAITING, "waiting"), (Deliveries.error.is_(None), "delivered"), else_="failed")
_ALL = (
    select(Deliveries.id, Deliveries.receiver_id, Galleries.name, Deliveries.type, Deliveries.at)
    .add_columns(Deliveries.camera, People.name, People.display_name, _STATE)
    .add_columns(Deliveries.tries, Deliveries.error)
    .join_from(Deliveries, Galleries)
    .outerjoin_from(Deliveries, People)
    .where(Deliveries.receiver_id.is_not(None))
)


def page(
    database: Database, gallery: str | None, receiver: UUID | None, window: Window
) -> Page[Logged]:
    """Newest first."""
    query = _ALL.where(Galleries.name == gallery) if gallery else _ALL
    query = query.where(Deliveries.receiver_id == receiver) if receiver else query
    order: Order = [(Deliveries.at, moment), (Deliveries.id, UUID)]
    with database.connect() as connection:
        return paginate(connection, query, order, window, lambda r: Logged(*r), backwards=True)


def get(database: Database, id: UUID) -> Logged:
    with database.connect() as connection:
        return _get(connection, id)


def send_again(database: Database, id: UUID) -> Logged:
    """At once, and with its retries from the start."""
    with database.transaction() as connection:
        own = update(Deliveries).filter_by(id=id, receiver_id=_get(connection, id).receiver_id)
        connection.execute(own.values(due=BEFORE_ALL, tries=0, error=None))
        notify(connection)
        return _get(connection, id)


def _get(connection: Connection, id: UUID) -> Logged:
    if not (row := connection.execute(_ALL.where(Deliveries.id == id)).first()):
        raise NotFoundError("There is no such delivery. Each is kept for a day.")
    return Logged(*row)


class BacklogMetrics(Collector):
    def __init__(self, database: Database) -> None:
        age = func.extract("epoch", func.now() - func.min(Deliveries.at))
        waiting = select(Deliveries.receiver_id, func.count(), age).where(WAITING)
        with database.connect() as connection:
            self._kinds = dict(connection.execute(select(Receivers.id, Receivers.kind)).all())
            rows = connection.execute(waiting.group_by(Deliveries.receiver_id))
            self._backlogs = {receiver: (count, float(age)) for receiver, count, age in rows}

    def collect(self) -> Iterator[GaugeMetricFamily]:
        names = ["kind", "receiver"]
        size = GaugeMetricFamily("facekeep_outbox_backlog", "Events that wait", labels=names)
        age = GaugeMetricFamily(
            "facekeep_outbox_oldest_age_seconds", "Of the oldest event that waits", labels=names
        )
        for receiver, kind in [*self._kinds.items(), (None, "mqtt")]:
            count, seconds = self._backlogs.get(receiver, (0, 0))
            size.add_metric([kind, str(receiver or "")], count)
            age.add_metric([kind, str(receiver or "")], seconds)
        yield from (size, age)
