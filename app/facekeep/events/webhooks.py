"""The webhooks that a gallery has."""

import base64
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID, uuid4

import httpx
from sqlalchemy import Connection, delete, exists, func, select
from sqlalchemy.dialects.postgresql import insert

from facekeep.database.tables import Deliveries, Events, Galleries, Webhooks
from facekeep.errors import ConflictError, InvalidInputError, NotFoundError
from facekeep.gallery.edits import Edit
from facekeep.matching.decision import Outcome

SEEN = {
    Outcome.NAMED: "person.seen",
    Outcome.UNKNOWN: "unknown.seen",
    Outcome.UNCLEAR: "unclear.seen",
}
CAMERA_OFFLINE, CAMERA_ONLINE = "camera.offline", "camera.online"
TEST = "webhook.test"
SECRET_PREFIX = "whsec_"
MOST = 20  # in a gallery


@dataclass(frozen=True)
class Webhook:
    id: UUID
    gallery: str
    url: str
    events: list[str]
    waiting: int
    last_error: str | None
    created_at: datetime


def wants(events: Sequence[str], outcome: Outcome | None) -> bool:
    """Whoever wants unknown faces gets the unclear too, or a mask would silence an alarm."""
    implied = outcome is Outcome.UNCLEAR and SEEN[Outcome.UNKNOWN] in events
    return implied or (outcome is not None and SEEN[outcome] in events)


def check_url(url: str) -> str:
    try:
        parsed = httpx.URL(url := url.strip())
        if parsed.scheme in ("http", "https") and parsed.host and 0 < (parsed.port or 1) < 2**16:
            return url
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise InvalidInputError(
        "The address must look like https://host/path or http://host:port/path."
    )


def add(edit: Edit, url: str, events: Sequence[str]) -> tuple[UUID, str]:
    """Its id and secret."""
    if len(every(edit.connection, edit.gallery.name)) >= MOST:
        raise ConflictError(f"A gallery can have {MOST} webhooks. Remove one first.")
    webhook_id, secret = uuid4(), SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    row = {"id": webhook_id, "url": check_url(url), "secret": secret, "events": sorted(set(events))}
    edit.connection.execute(insert(Webhooks).values(gallery_id=edit.gallery.id, **row))
    edit.update(has_webhooks=True, provisional=False)
    edit.record("webhook.added", [webhook_id])
    return webhook_id, secret


def stored(connection: Connection, gallery_id: UUID) -> list[dict[str, Any]]:
    """With their secrets, for `put_back`."""
    columns = (Webhooks.id, Webhooks.url, Webhooks.secret, Webhooks.events, Webhooks.created_at)
    rows = connection.execute(select(*columns).filter_by(gallery_id=gallery_id))
    return [dict(row) for row in rows.mappings()]


def put_back(edit: Edit, hooks: Sequence[dict[str, Any]]) -> None:
    """Except those that this database has removed."""
    removals = select(Events.subject).filter_by(action="webhook.removed")
    removed, here = set(edit.connection.scalars(removals)), {"gallery_id": edit.gallery.id}
    rows = [
        here | hook | {"url": check_url(hook["url"])}
        for hook in hooks
        if str(hook["id"]) not in removed
    ]
    if rows:
        edit.connection.execute(insert(Webhooks).on_conflict_do_nothing(), rows)
        edit.update(has_webhooks=True)


def every(connection: Connection, gallery: str | None = None) -> list[Webhook]:
    waiting = select(func.count()).where(Deliveries.webhook_id == Webhooks.id).scalar_subquery()
    query = select(
        *(Webhooks.id, Galleries.name, Webhooks.url, Webhooks.events),
        *(waiting, Webhooks.last_error, Webhooks.created_at),
    ).join_from(Webhooks, Galleries)
    query = query if gallery is None else query.where(Galleries.name == gallery)
    return [Webhook(*row) for row in connection.execute(query.order_by(Webhooks.created_at))]


def get(connection: Connection, webhook_id: UUID) -> Webhook:
    for webhook in every(connection):
        if webhook.id == webhook_id:
            return webhook
    raise NotFoundError("There is no webhook with that id.")


def remove(edit: Edit, webhook_id: UUID) -> None:
    """What waits for it goes too."""
    edit.connection.execute(delete(Webhooks).filter_by(gallery_id=edit.gallery.id, id=webhook_id))
    others = select(exists().where(Webhooks.gallery_id == edit.gallery.id))
    edit.update(has_webhooks=edit.connection.scalar(others))
    edit.record("webhook.removed", [webhook_id])
