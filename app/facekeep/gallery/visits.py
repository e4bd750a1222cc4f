"""The visits that are under way. A row lasts only until its visit is over."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from uuid import UUID

from sqlalchemy import Connection, delete, func, select
from sqlalchemy.dialects.postgresql import insert

from facekeep.database.tables import Galleries, People, Visits
from facekeep.matching.visits import View, Visit

MOST_OPEN = 500  # at one source


def lock(connection: Connection, gallery_id: UUID) -> None:
    """Recorders take turns, with each other and with changes to the log, but not with enrolment."""
    connection.execute(select(func.pg_advisory_xact_lock(func.hashtext(f"visits {gallery_id}"))))


def pin(connection: Connection, gallery_id: UUID, people: Collection[int]) -> set[int]:
    """Those who are still there. Neither they nor the gallery can go until the transaction ends."""
    gallery = select(Galleries.id).filter_by(id=gallery_id)
    connection.execute(gallery.with_for_update(read=True, key_share=True))
    present = select(People.id).where(People.gallery_id == gallery_id, People.id.in_(people))
    return set(connection.scalars(present.with_for_update(read=True, key_share=True)))


def under_way(
    connection: Connection, gallery_id: UUID, source: str, since: datetime
) -> list[Visit]:
    query = select(
        Visits.person_id, Visits.at, Visits.until, Visits.view, Visits.id, Visits.company
    )
    query = query.filter_by(gallery_id=gallery_id, source=source).where(Visits.until >= since)
    rows = connection.execute(query.order_by(Visits.until.desc()).limit(MOST_OPEN))
    return [
        Visit(p, at, until, View(view), id, set(company))
        for p, at, until, view, id, company in rows
    ]


def ids(connection: Connection) -> set[UUID]:
    return set(connection.scalars(select(Visits.id)))


def save(connection: Connection, gallery_id: UUID, source: str, visits: Sequence[Visit]) -> None:
    here = {"gallery_id": gallery_id, "source": source}
    rows = [
        here
        | {"id": one.id, "person_id": one.person, "at": one.at, "until": one.until}
        | {"view": int(one.view), "company": list(one.company)}
        for one in visits
    ]
    upsert = insert(Visits)
    changed = {name: upsert.excluded[name] for name in ("until", "view", "company")}
    if rows:
        connection.execute(upsert.on_conflict_do_update("visits_pk", set_=changed), rows)


def end(connection: Connection, gallery_id: UUID, ids: Collection[UUID] | None = None) -> None:
    """Without `ids`, all of them. Whoever is still there begins a new one."""
    rows = delete(Visits).filter_by(gallery_id=gallery_id)
    connection.execute(rows if ids is None else rows.where(Visits.id.in_(ids)))


def expire(connection: Connection, gap: timedelta) -> None:
    connection.execute(delete(Visits).where(Visits.until < func.now() - gap))
