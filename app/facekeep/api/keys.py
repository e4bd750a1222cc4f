"""Keys and the audit trail."""

from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi import Query
from pydantic import Field

from facekeep import errors
from facekeep.access import key_management
from facekeep.access.callers import Role
from facekeep.api.access import Admin, AnyKey
from facekeep.api.common import (
    BODY_ERRORS,
    GalleryName,
    InGallery,
    Input,
    Items,
    Output,
    Paged,
    PageOf,
    failures,
)
from facekeep.api.routing import keyed_router
from facekeep.maintenance import backends

router = keyed_router("keys")


class Me(Output):
    id: str = Field(description="The key's, as `GET /keys` lists it; `admin` for the admin key.")
    role: Role
    galleries: list[str] = Field(description="Empty for an admin, who reaches all.")
    backends: list[str] = Field(description="Those that are on; first, the one for new galleries.")
    keeps_log: bool = Field(description="Whether the gallery records its visits.")
    backend: str = Field(description="The gallery's.")
    model: str | None = Field(description="What makes that backend's embeddings.")
    models: dict[str, str] = Field(description="The same for every backend that makes any.")


class KeyRequest(Input):
    label: str = Field("", max_length=200, examples=["front door"])
    role: Role
    galleries: list[GalleryName] = Field([], max_length=1000, examples=[["default"]])
    require_liveness: bool = Field(
        False, description="Its requests are always checked for liveness."
    )


class Key(Output):
    id: UUID
    label: str
    role: Role
    galleries: list[str]
    require_liveness: bool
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


@router.get("/me", responses=failures())
def describe_access(access: AnyKey, query: Annotated[InGallery, Query()]) -> Me:
    """What this key and this service can do."""
    scope = access.scope_if_any(query.gallery)
    return Me(
        keeps_log=bool(scope and scope.find().keep_sightings_days),
        id=access.caller.id,
        role=access.caller.role,
        galleries=list(access.caller.galleries),
        backends=list(access.service.backends),
        **vars(backends.offer(access.service, scope)),
    )


@router.post("/keys", status_code=201, responses=failures(*BODY_ERRORS))
def create_key(access: Admin, form: KeyRequest) -> NewKey:
    """`identify` asks about photos, `manage` also edits its galleries, and `admin` does all."""
    database = access.service.database
    key, secret = key_management.create(
        database, access.caller, form.label, form.role, form.galleries, form.require_liveness
    )
    return NewKey(**vars(key), key=secret)


@router.get("/keys", responses=failures())
def list_keys(access: Admin) -> Items[Key]:
    return Items[Key].model_validate({"items": key_management.every(access.service.database)})


@router.delete("/keys/{id}", status_code=204, responses=failures(errors.NotFoundError))
def revoke_key(access: Admin, id: UUID) -> None:
    """Takes effect at once, on every replica."""
    key_management.revoke(access.service.database, access.caller, id)


@router.get("/audit", responses=failures())
def list_events(access: Admin, query: Annotated[Paged, Query()]) -> PageOf[Event]:
    """Which key enrolled, changed, exported or erased what. Oldest first, and by id alone."""
    return PageOf[Event].model_validate(
        key_management.events(access.service.database, query.window)
    )
