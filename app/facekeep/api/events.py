"""What a webhook is sent, for the `webhooks` section of the OpenAPI document."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import FastAPI, Header, Response
from pydantic import BaseModel, Field

from facekeep.events.event_types import CAMERA_OFFLINE, CAMERA_ONLINE, NOT_LIVE, SEEN, TEST
from facekeep.matching.decision import Outcome

MEANINGS = {
    SEEN[Outcome.NAMED]: "Someone who is enrolled has come.",
    SEEN[Outcome.UNKNOWN]: "Someone has come who is nobody enrolled.",
    SEEN[Outcome.UNCLEAR]: "Someone has come who could be neither named nor ruled out.",
    NOT_LIVE: "A face has failed the check for liveness.",
    CAMERA_OFFLINE: "A camera has given no picture for 30 seconds, or refuses its password.",
    CAMERA_ONLINE: "A camera that was offline works again.",
    TEST: "An admin has asked for a test.",
}
ANSWERS: dict[int | str, dict[str, str]] = {
    410: {"description": "Switches the webhook off."},
    429: {"description": "Pauses the webhook, until `Retry-After` if that is given."},
    "default": {"description": "Any answer but 2xx is a failure, and the event is sent again."},
}


class EventData(BaseModel):
    id: UUID = Field(description="The visit's, or the camera's in an event about a camera.")
    gallery: str
    outcome: Outcome | None
    person: str | None
    display_name: str | None
    active: bool | None = Field(description="False if the person has been made inactive.")
    camera: str | None
    key: str = Field(description="The id of the key that sent the photo, or `camera`.")
    key_label: str | None
    confidence: float | None
    reason: str | None = Field(description="Why there is no name, or why the camera is offline.")
    detail: str | None = Field(description="Why the camera is offline, in words.")
    corrects: Outcome | None = Field(description="What an earlier event said of this visit.")
    picture_url: str | None = Field(None, description="Only with the gallery's `event_pictures`.")


class WebhookEvent(BaseModel):
    type: str = Field(examples=list(MEANINGS))
    timestamp: datetime
    data: EventData


def describe(app: FastAPI) -> None:
    for kind, meaning in MEANINGS.items():
        name = kind.replace(".", "_")
        app.webhooks.add_api_route(
            kind,
            _request,
            methods=["POST"],
            name=name,
            operation_id=name,
            description=meaning,
            response_class=Response,
            responses=ANSWERS,
        )


def _request(
    event: WebhookEvent,
    webhook_id: Annotated[str, Header(description="The same if the event is sent again.")],
    webhook_timestamp: Annotated[int, Header()],
    webhook_signature: Annotated[str, Header(description="As in Standard Webhooks.")],
) -> None:
    """FastAPI reads only its signature."""
