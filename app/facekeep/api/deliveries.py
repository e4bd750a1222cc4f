"""What has been sent to webhooks and notifiers, and the pictures that events link to."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from facekeep import errors
from facekeep.api.access import Admin
from facekeep.api.common import AnyGallery, Output, Paged, PageOf, failures
from facekeep.api.problems import documented
from facekeep.api.routing import keyed_router
from facekeep.events import delivery_log, pictures
from facekeep.events.delivery_log import State

router, open_router = keyed_router("notifications"), APIRouter(tags=["notifications"])
MISSING = failures(errors.NotFoundError)


class Delivery(Output):
    id: UUID
    receiver_id: UUID = Field(description="Of the webhook or notifier.")
    gallery: str
    type: str
    at: datetime = Field(description="When the event happened.")
    camera: str | None
    person: str | None
    display_name: str | None
    state: State
    tries: int
    error: str | None = Field(description="Of its last try.")


class DeliveriesQuery(AnyGallery, Paged):
    receiver_id: UUID | None = None


@router.get("/deliveries", responses=failures())
def list_deliveries(access: Admin, query: Annotated[DeliveriesQuery, Query()]) -> PageOf[Delivery]:
    """Those of the last day, newest first."""
    page = delivery_log.page(
        access.service.database, query.gallery, query.receiver_id, query.window
    )
    return PageOf[Delivery].model_validate(page)


@router.get("/deliveries/{id}", responses=MISSING)
def get_delivery(access: Admin, id: UUID) -> Delivery:
    return Delivery.model_validate(delivery_log.get(access.service.database, id))


@router.post("/deliveries/{id}/resend", responses=MISSING)
def resend_delivery(access: Admin, id: UUID) -> Delivery:
    """Under the same `webhook-id`."""
    return Delivery.model_validate(delivery_log.send_again(access.service.database, id))


@open_router.get(
    pictures.PATH,
    response_class=Response,
    responses={
        200: {"content": {"image/jpeg": {}}},
        **documented(
            errors.NotFoundError, errors.InvalidInputError, errors.DatabaseUnavailableError
        ),
    },
)
def event_picture(request: Request, token: str) -> Response:
    """An event's `picture_url`. It needs no key."""
    jpeg = pictures.read(request.app.state.service.database, token)
    return Response(jpeg, media_type="image/jpeg", headers={"X-Robots-Tag": "noindex"})
