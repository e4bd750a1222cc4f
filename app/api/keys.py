"""Keys and the audit trail."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from app import errors
from app.api.access import Admin, AnyKey, Services
from app.api.bodies import Body
from app.api.common import BODY_ERRORS, GalleryName, Input, Items, Output, Paged, PageOf, failures
from app.gallery import audit, keys
from app.gallery.keys import Role

router = APIRouter(tags=["keys"])


class Me(Output):
    role: Role
    galleries: list[str] = Field(description="Empty for an admin, who reaches all.")
    backends: list[str]
    model: str | None = Field(description="What makes this service's embeddings.")


class KeyRequest(Input):
    label: str = Field("", max_length=200, examples=["front door"])
    role: Role
    galleries: list[GalleryName] = Field([], max_length=1000, examples=[["default"]])


class Key(Output):
    id: UUID
    label: str
    role: Role
    galleries: list[str]
    created_at: datetime


class NewKey(Key):
    key: str = Field(description="The secret. It is never shown again.")


class Event(Output):
    id: int
    at: datetime
    actor: str = Field(description="A key's id, `admin` for the admin key, or `cli`.")
    action: str = Field(examples=["face.enrolled"])
    gallery_id: UUID | None
    subject: str = Field(description="The id of what was acted on.")


KEY_REQUEST = Body(KeyRequest)


@router.get("/me", responses=failures())
async def describe_access(caller: AnyKey, service: Services) -> Me:
    """What this key and this service can do."""
    return Me(
        role=caller.role,
        galleries=list(caller.galleries),
        backends=list(service.backends),
        model=service.vision.model,
    )


@router.post(
    "/keys", status_code=201, responses=failures(*BODY_ERRORS), openapi_extra=KEY_REQUEST.openapi
)
async def create_key(caller: Admin, service: Services, request: Request) -> NewKey:
    """`identify` asks about photos, `manage` also edits its galleries, and `admin` does all."""
    form = await KEY_REQUEST.read(request)

    def create() -> NewKey:
        with service.database.transaction() as connection:
            key, secret = keys.create(connection, caller.id, form.label, form.role, form.galleries)
        return NewKey(**vars(key), key=secret)

    return await run_in_threadpool(create)


@router.get("/keys", responses=failures())
def list_keys(caller: Admin, service: Services) -> Items[Key]:
    with service.database.connect() as connection:
        return Items[Key].model_validate({"items": keys.every(connection)})


@router.delete("/keys/{id}", status_code=204, responses=failures(errors.NotFoundError))
def revoke_key(caller: Admin, service: Services, id: UUID) -> None:
    """Takes effect at once, on every replica."""
    with service.database.transaction() as connection:
        keys.revoke(connection, caller.id, id)


@router.get("/audit", responses=failures())
def list_events(
    caller: Admin, service: Services, query: Annotated[Paged, Query()]
) -> PageOf[Event]:
    """Which key enrolled, changed, exported or erased what. Oldest first, and by id alone."""
    with service.database.connect() as connection:
        return PageOf[Event].model_validate(audit.page(connection, query.window))
