"""Adding, changing, listing and removing cameras."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import msgspec

from facekeep.access.callers import Caller
from facekeep.cameras import cameras
from facekeep.cameras.cameras import Camera, Setup
from facekeep.cameras.options import Options
from facekeep.cameras.sources import Source
from facekeep.database.engine import Database
from facekeep.gallery.scope import Scope

OWN = ("name", "source", "enabled")  # all other fields are options


def changed(setup: Setup, fields: Mapping[str, Any]) -> Setup:
    """`fields` are flat and plain, as in JSON."""
    own = {name: fields[name] for name in OWN if name in fields}
    options = msgspec.convert(msgspec.to_builtins(setup.options) | dict(fields), Options)
    return replace(setup, **own, options=options).checked()


def add(scope: Scope, fields: Mapping[str, Any]) -> Camera:
    setup = changed(Setup("", ""), fields)
    scope.known()
    with scope.editing(create=True) as edit:
        cameras.add(edit, setup)
        return cameras.get(edit.connection, edit.gallery.id, setup.name)


def every(database: Database, caller: Caller, gallery: str | None = None) -> list[Camera]:
    """Of one gallery, or of all that the caller reaches."""
    only = gallery and caller.gallery(gallery)
    with database.connect() as connection:
        found = cameras.every(connection)
    return [one for one in found if caller.reaches(one.gallery) and only in (None, one.gallery)]


def get(scope: Scope, name: str) -> Camera:
    with scope.reading() as (connection, gallery):
        return cameras.get(connection, gallery.id, name)


def change(scope: Scope, name: str, fields: Mapping[str, Any]) -> Camera:
    with scope.editing() as edit:
        camera = cameras.get(edit.connection, edit.gallery.id, name)
        cameras.change(edit, camera, setup := changed(camera.setup, fields))
        return cameras.get(edit.connection, edit.gallery.id, setup.name)


def remove(scope: Scope, name: str) -> None:
    """Its sightings stay."""
    with scope.editing() as edit:
        cameras.remove(edit, cameras.get(edit.connection, edit.gallery.id, name))


def described(camera: Camera) -> dict[str, Any]:
    """Flat, and without its password."""
    setup, fault = camera.setup, camera.health.last_error
    return {
        **{"id": camera.id, "gallery": camera.gallery, "name": setup.name},
        **{"source": Source.parse(setup.source).shown, "enabled": setup.enabled},
        **msgspec.to_builtins(setup.options),
        **asdict(camera.health),
        "last_error": fault and fault.message,
        "cause": fault and fault.cause,
        "offered_fingerprint": fault and fault.fingerprint,
        "last_frame_at": camera.last_frame_at,
        "created_at": camera.created_at,
    }
