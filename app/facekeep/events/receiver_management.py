"""Adding, changing, trying and removing webhooks and notifiers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import Connection, select

from facekeep.access.callers import Caller
from facekeep.database.engine import Database
from facekeep.database.tables import Galleries
from facekeep.errors import ConflictError, InvalidInputError, NotFoundError
from facekeep.events import deliveries, notifying, outbox, receivers, webhooks
from facekeep.events.receivers import Kind, Receiver
from facekeep.gallery import people
from facekeep.gallery.edits import Edit
from facekeep.gallery.scope import Scope
from facekeep.names import clean_text

MOST = 20  # of each kind in a gallery


@dataclass(frozen=True)
class Listed:
    receiver: Receiver
    gallery: str
    people: list[str] | None
    waiting: int


def add(scope: Scope, kind: Kind, url: str, wishes: Mapping[str, Any]) -> tuple[Listed, bool]:
    """And whether it is new. A repeated request finds the one that the first has made."""
    url = (webhooks.checked_url if kind is Kind.WEBHOOK else notifying.checked_url)(url)
    scope.known()
    with scope.editing(create=True) as edit:
        row = _columns(edit, wishes) | {"kind": kind, "url": url}
        own = receivers.every(edit.connection, gallery_id=edit.gallery.id, kind=kind)
        for same in own:
            if all(getattr(same, name) == row[name] for name in row if name != "label"):
                receivers.change(edit, same.id, {"enabled": True})
                return _get(edit.connection, kind, same.id), False
        if len(own) >= MOST:
            raise ConflictError(f"A gallery can have {MOST} {kind}s. Remove one first.")
        secret = webhooks.new_secret() if kind is Kind.WEBHOOK else None
        receivers.add(edit, row | {"id": (receiver_id := uuid4()), "secret": secret})
        edit.record(f"{kind}.added", [receiver_id])
        return _get(edit.connection, kind, receiver_id), True


def every(database: Database, kind: Kind, gallery: str | None) -> list[Listed]:
    with database.connect() as connection:
        listed = [_listed(connection, one) for one in receivers.every(connection, kind=kind)]
    return [one for one in listed if gallery in (None, one.gallery)]


def change(
    database: Database, caller: Caller, kind: Kind, id: UUID, wishes: Mapping[str, Any]
) -> Listed:
    with _scope(database, caller, kind, id).editing() as edit:
        receivers.change(edit, id, _columns(edit, wishes))
        if wishes.get("enabled") is False:
            deliveries.give_up(edit.connection, id, "It was switched off.")
        deliveries.resume(edit.connection, id)
        edit.record(f"{kind}.changed", [id])
        return _get(edit.connection, kind, id)


def send_test(database: Database, caller: Caller, kind: Kind, id: UUID) -> UUID:
    """Gives the delivery's id."""
    with _scope(database, caller, kind, id).editing() as edit:
        return outbox.post_test(
            edit.connection, _get(edit.connection, kind, id).receiver, caller.id
        )


def remove(database: Database, caller: Caller, kind: Kind, id: UUID) -> None:
    with _scope(database, caller, kind, id).editing() as edit:
        _get(edit.connection, kind, id)
        receivers.remove(edit, id)
        edit.record(f"{kind}.removed", [id])


def _columns(edit: Edit, wishes: Mapping[str, Any]) -> dict[str, Any]:
    """People are held by id, so that the choice follows a rename, and holds no erased name."""
    columns = dict(wishes)
    if "events" in columns:
        columns["events"] = sorted(set(columns["events"]))
    if "label" in columns:
        columns["label"] = clean_text(columns["label"], "label")
    if columns.get("cameras"):
        names = {clean_text(name, "cameras") or "" for name in columns["cameras"]}
        if "" in names:
            raise InvalidInputError("`cameras` has an empty name.")
        columns["cameras"] = sorted(names)
    if "people" in columns:
        chosen = columns.pop("people")
        ids = {people.get(edit.connection, edit.gallery.id, name).id for name in chosen or ()}
        columns["person_ids"] = None if chosen is None else sorted(ids)
    return columns


def _get(connection: Connection, kind: Kind, id: UUID) -> Listed:
    for receiver in receivers.every(connection, kind=kind, id=id):
        return _listed(connection, receiver)
    raise NotFoundError(f"There is no {kind} with that id.")


def _listed(connection: Connection, receiver: Receiver) -> Listed:
    gallery = connection.scalar(select(Galleries.name).filter_by(id=receiver.gallery_id)) or ""
    names = receivers.chosen_people(connection, receiver)
    return Listed(receiver, gallery, names, deliveries.count_waiting(connection, receiver.id))


def _scope(database: Database, caller: Caller, kind: Kind, id: UUID) -> Scope:
    with database.connect() as connection:
        return Scope.of(database, caller, _get(connection, kind, id).gallery)
