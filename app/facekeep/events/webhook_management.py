"""Adding, trying and removing webhooks."""

from collections.abc import Sequence
from uuid import UUID

from facekeep.access.callers import Caller
from facekeep.database.engine import Database
from facekeep.events import outbox, webhooks
from facekeep.events.webhooks import Webhook
from facekeep.gallery.scope import Scope


def add(scope: Scope, url: str, events: Sequence[str]) -> tuple[Webhook, str]:
    """With its secret, for the only time."""
    scope.known()
    with scope.editing(create=True) as edit:
        webhook_id, secret = webhooks.add(edit, url, events)
        return webhooks.get(edit.connection, webhook_id), secret


def every(database: Database, gallery: str | None) -> list[Webhook]:
    with database.connect() as connection:
        return webhooks.every(connection, gallery)


def send_test(database: Database, caller: Caller, webhook_id: UUID) -> None:
    with _scope(database, caller, webhook_id).editing() as edit:
        webhooks.get(edit.connection, webhook_id)
        outbox.post_test(edit.connection, edit.gallery.id, webhook_id, caller.id)


def remove(database: Database, caller: Caller, webhook_id: UUID) -> None:
    with _scope(database, caller, webhook_id).editing() as edit:
        webhooks.get(edit.connection, webhook_id)
        webhooks.remove(edit, webhook_id)


def _scope(database: Database, caller: Caller, webhook_id: UUID) -> Scope:
    with database.connect() as connection:
        return Scope.of(database, caller, webhooks.get(connection, webhook_id).gallery)
