"""Webhooks, which tell a program of each event, and notifiers, which tell a person."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from fastapi import Query, Response
from pydantic import Field

from facekeep import errors
from facekeep.api.access import Admin
from facekeep.api.common import BODY_ERRORS, AnyGallery, InGallery, Input, Items, Output, failures
from facekeep.api.routing import keyed_router
from facekeep.events import notifying, receiver_management
from facekeep.events.receiver_management import Listed
from facekeep.events.receivers import Kind

router = keyed_router("notifications")
MISSING = failures(errors.NotFoundError)
CHANGE_ERRORS = failures(errors.NotFoundError, errors.ConflictError, *BODY_ERRORS)
REPEATED = {"description": "The gallery has this very one already."}
Event = Literal[
    "person.seen",
    "unknown.seen",
    "unclear.seen",
    "not_live.seen",
    "camera.offline",
    "camera.online",
]


class Wishes(Input):
    label: str | None = Field(None, description="What it is for.")
    events: list[Event] = Field(
        ["person.seen", "unknown.seen", "camera.offline", "camera.online"],
        min_length=1,
        description="`unknown.seen` brings `unclear.seen` and `not_live.seen` with it.",
    )
    cameras: list[str] | None = Field(
        None, min_length=1, max_length=200, description="Only events at these. Null for all."
    )
    people: list[str] | None = Field(
        None, max_length=1000, description="`person.seen` only for these. Null for all."
    )
    quiet_minutes: int = Field(
        0, ge=0, le=1440, description="For so long it is not told of the same person again."
    )


class WebhookRequest(Wishes, InGallery):
    url: str = Field(max_length=2000, examples=["https://example.com/hook"])


class NotifierRequest(Wishes, InGallery):
    url: str = Field(
        max_length=2000,
        examples=["ntfys://ntfy.example.com/door"],
        description="In Apprise's form. It is never shown again.",
    )


class ReceiverChange(Wishes):
    """What is left out stays as it is."""

    enabled: bool = True


class Receiver(Output):
    id: UUID
    gallery: str
    url: str = Field(description="Of a notifier, only the scheme.")
    label: str | None
    events: list[Event]
    cameras: list[str] | None
    people: list[str] | None
    quiet_minutes: int
    enabled: bool = Field(description="A webhook that answers 410 is switched off.")
    waiting: int = Field(description="Events that it has not taken yet.")
    last_error: str | None = Field(description="Null once one has been taken.")
    created_at: datetime

    @classmethod
    def of(cls, listed: Listed) -> Self:
        receiver = listed.receiver
        url = notifying.shown(receiver.url) if receiver.kind == Kind.NOTIFIER else receiver.url
        return cls.model_validate(vars(receiver) | vars(listed) | {"url": url})


class NewWebhook(Receiver):
    secret: str = Field(description="For a Standard Webhooks library. No other call shows it.")


@router.post(
    "/webhooks", status_code=201, responses={200: REPEATED | {"model": NewWebhook}, **CHANGE_ERRORS}
)
def add_webhook(access: Admin, form: WebhookRequest, response: Response) -> NewWebhook:
    """Each event is posted to `url`, signed."""
    return NewWebhook.of(_add(access, Kind.WEBHOOK, form, response))


@router.post(
    "/notifiers", status_code=201, responses={200: REPEATED | {"model": Receiver}, **CHANGE_ERRORS}
)
def add_notifier(access: Admin, form: NotifierRequest, response: Response) -> Receiver:
    """Each event goes to `url` as a sentence, with its picture if the gallery has those."""
    return Receiver.of(_add(access, Kind.NOTIFIER, form, response))


def _add(
    access: Admin, kind: Kind, form: WebhookRequest | NotifierRequest, response: Response
) -> Listed:
    wishes = form.model_dump(include=set(Wishes.model_fields))
    listed, new = receiver_management.add(access.scope(form.gallery), kind, form.url, wishes)
    response.status_code = 201 if new else 200
    return listed


def _add_shared_routes(kind: Kind) -> None:
    @router.get(f"/{kind}s", name=f"list_{kind}s", responses=failures())
    def every(access: Admin, query: Annotated[AnyGallery, Query()]) -> Items[Receiver]:
        listed = receiver_management.every(access.service.database, kind, query.gallery)
        return Items[Receiver](items=[Receiver.of(one) for one in listed])

    @router.patch(f"/{kind}s/{{id}}", name=f"change_{kind}", responses=CHANGE_ERRORS)
    def change(access: Admin, id: UUID, form: ReceiverChange) -> Receiver:
        wishes: dict[str, Any] = form.model_dump(exclude_unset=True)
        database = access.service.database
        return Receiver.of(receiver_management.change(database, access.caller, kind, id, wishes))

    @router.post(f"/{kind}s/{{id}}/test", name=f"try_{kind}", status_code=204, responses=MISSING)
    def test(access: Admin, id: UUID, response: Response) -> None:
        """Queues a `webhook.test`, which is tried once. `Location` is where its result will be."""
        delivery = receiver_management.send_test(access.service.database, access.caller, kind, id)
        response.headers["Location"] = f"/deliveries/{delivery}"

    @router.delete(f"/{kind}s/{{id}}", name=f"remove_{kind}", status_code=204, responses=MISSING)
    def remove(access: Admin, id: UUID) -> None:
        """What waits for it is dropped."""
        receiver_management.remove(access.service.database, access.caller, kind, id)


for each_kind in Kind:
    _add_shared_routes(each_kind)
