"""The cameras that the service has."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

import msgspec
from sqlalchemy import Connection, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from facekeep.archive.reading import CameraRecord, damaged
from facekeep.cameras import faults
from facekeep.cameras.health import Health, Status
from facekeep.cameras.options import Options
from facekeep.cameras.sources import Source
from facekeep.database.paging import AnyRow
from facekeep.database.tables import Cameras, Galleries
from facekeep.errors import ConflictError, InvalidInputError, NotFoundError
from facekeep.events import deliveries, receivers
from facekeep.gallery.edits import Edit
from facekeep.names import clean_text, name_key, storable

MOST, LONGEST_NAME = 200, 64  # the first in a gallery
UNCLAIMED = timedelta(seconds=5)  # a camera that no replica takes in so long is offline


@dataclass(frozen=True)
class Setup:
    """What an admin chooses."""

    name: str
    source: str = field(repr=False)
    enabled: bool = True
    options: Options = field(default_factory=Options)

    def checked(self) -> "Setup":
        name = clean_text(self.name, "name")
        if not name or name in (".", "..") or len(name) > LONGEST_NAME:
            raise InvalidInputError(
                f"Give the camera a name of up to {LONGEST_NAME} characters, such as Front door."
            )
        Source.parse(self.source)
        return Setup(name, self.source.strip(), self.enabled, self.options.checked())


@dataclass(frozen=True)
class Camera:
    gallery_id: UUID
    id: UUID
    gallery: str
    setup: Setup
    health: Health
    last_frame_at: datetime | None
    created_at: datetime


_ALL = select(Cameras, Galleries.name.label("gallery"), func.now().label("now")).join(Galleries)


def every(connection: Connection, *conditions: Any) -> list[Camera]:
    query = _ALL.where(*conditions).order_by(Galleries.name, Cameras.name_key)
    return [_camera(row) for row in connection.execute(query)]


def get(connection: Connection, gallery_id: UUID, name: str) -> Camera:
    if not (camera := _find(connection, gallery_id, name)):
        raise NotFoundError("This gallery has no camera of that name.")
    return camera


def add(edit: Edit, setup: Setup) -> None:
    if len(every(edit.connection, Cameras.gallery_id == edit.gallery.id)) >= MOST:
        raise ConflictError(f"A gallery can have {MOST} cameras. Remove one first.")
    _refuse_taken(edit, setup.name, camera_id := uuid4())
    row = _row(setup) | {"gallery_id": edit.gallery.id, "id": camera_id}
    edit.connection.execute(insert(Cameras).values(row))
    edit.update(provisional=False)
    edit.record("camera.added", [camera_id])


def change(edit: Edit, camera: Camera, setup: Setup) -> None:
    """It ends the lease, so that a replica starts the camera anew."""
    _refuse_taken(edit, setup.name, camera.id)
    fresh: dict[str, Any] = {"lease": None, "leased_until": func.now(), "health": {}}
    own = update(Cameras).filter_by(gallery_id=camera.gallery_id, id=camera.id)
    edit.connection.execute(own.values(_row(setup) | fresh))
    receivers.rename_camera(edit, camera.setup.name, setup.name)
    edit.record("camera.changed", [camera.id])


def remove(edit: Edit, camera: Camera) -> None:
    edit.connection.execute(delete(Cameras).filter_by(gallery_id=camera.gallery_id, id=camera.id))
    deliveries.drop_for_mqtt(edit.connection, camera.gallery_id, camera.setup.name)
    edit.record("camera.removed", [camera.id])


def stored(connection: Connection, gallery_id: UUID) -> list[dict[str, Any]]:
    """Their rows, for `put_back`."""
    rows = connection.execute(select(Cameras).filter_by(gallery_id=gallery_id))
    return [dict(row) for row in rows.mappings()]


def put_back(edit: Edit, rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        fresh = {"gallery_id": edit.gallery.id, "lease": None}
        edit.connection.execute(insert(Cameras), [row | fresh for row in rows])


def restore(edit: Edit, record: CameraRecord) -> None:
    """Switched off. A camera that is there already keeps its settings, which are newer."""
    try:
        options = msgspec.convert(record.options, Options)
        setup = Setup(record.name, record.source, False, options).checked()
    except (msgspec.ValidationError, InvalidInputError) as error:
        raise damaged() from error
    own = {"gallery_id": edit.gallery.id, "id": record.id}
    row = _row(setup) | own | {"created_at": record.created_at}
    edit.connection.execute(insert(Cameras).values(row).on_conflict_do_nothing())
    edit.connection.execute(update(Cameras).filter_by(**own).values(enabled=False, lease=None))


def _find(connection: Connection, gallery_id: UUID, name: str) -> Camera | None:
    named = Cameras.gallery_id == gallery_id, Cameras.name_key == name_key(name)
    return next(iter(every(connection, *named)), None) if storable(name) else None


def _refuse_taken(edit: Edit, name: str, own_id: UUID) -> None:
    if (other := _find(edit.connection, edit.gallery.id, name)) and other.id != own_id:
        raise ConflictError("This gallery has a camera of that name already.")


def _row(setup: Setup) -> dict[str, Any]:
    options = msgspec.to_builtins(setup.options)
    return vars(setup) | {"name_key": name_key(setup.name), "options": options}


def _camera(row: AnyRow) -> Camera:
    health = msgspec.convert(row.health, Health)
    if not row.enabled:
        health = Health(Status.OFF)
    elif row.leased_until < row.now - UNCLAIMED:
        health = Health(Status.OFFLINE, faults.NOT_RUN)
    elif row.leased_until < row.now and health.works:
        health = replace(health, status=Status.CONNECTING, frame_rate=None)
    setup = Setup(row.name, row.source, row.enabled, msgspec.convert(row.options, Options))
    return Camera(
        row.gallery_id, row.id, row.gallery, setup, health, row.last_frame_at, row.created_at
    )
