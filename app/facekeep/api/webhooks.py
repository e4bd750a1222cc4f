"""Webhooks, which tell another program of each visit."""

from datetime import datetime
from typing import Annotated, Literal
from uuid import UUID

from fastapi import Query
from pydantic import Field

from facekeep import errors
from facekeep.api.access import Admin
from facekeep.api.common import (
    BODY_ERRORS,
    AnyGallery,
    InGallery,
    Items,
    Output,
    failures,
)
from facekeep.api.routing import keyed_router
from facekeep.events import webhook_management

router = keyed_router("webhooks")
MISSING = failures(errors.NotFoundError)
Event = Literal["person.seen", "unknown.seen", "unclear.seen", "camera.offline", "camera.online"]


class WebhookRequest(InGallery):
    url: str = Field(max_length=2000, examples=["https://example.com/hook"])
    events: list[Event] = Field(
        ["person.seen", "unknown.seen", "camera.offline", "camera.online"],
        min_length=1,
        description="`unknown.seen` brings `unclear.seen` with it.",
    )


class Webhook(Output):
    id: UUID
    gallery: str
    url: str
    events: list[Event]
    waiting: int = Field(description="Notifications that it has not taken yet.")
    last_error: str | None = Field(description="Null once one has been taken.")
    created_at: datetime


class NewWebhook(Webhook):
    secret: str = Field(description="For a Standard Webhooks library. It is never shown again.")


@router.post(
    "/webhooks",
    status_code=201,
    responses=failures(errors.NotFoundError, errors.ConflictError, *BODY_ERRORS),
)
def add_webhook(access: Admin, form: WebhookRequest) -> NewWebhook:
    """Each visit is posted to `url` once, signed, and without a picture."""
    webhook, secret = webhook_management.add(access.scope(form.gallery), form.url, form.events)
    return NewWebhook(**vars(webhook), secret=secret)


@router.get("/webhooks", responses=failures())
def list_webhooks(access: Admin, query: Annotated[AnyGallery, Query()]) -> Items[Webhook]:
    every = webhook_management.every(access.service.database, query.gallery)
    return Items[Webhook].model_validate({"items": every})


@router.post("/webhooks/{id}/test", status_code=204, responses=MISSING)
def try_webhook(access: Admin, id: UUID) -> None:
    """Queues a `webhook.test`, which is tried once. `last_error` then tells how it went."""
    webhook_management.send_test(access.service.database, access.caller, id)


@router.delete("/webhooks/{id}", status_code=204, responses=MISSING)
def remove_webhook(access: Admin, id: UUID) -> None:
    """What waits for it is dropped."""
    webhook_management.remove(access.service.database, access.caller, id)
