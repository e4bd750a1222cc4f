"""Builds a backend's templates from stored crops, for faces enrolled while it was off."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import Generic, TypeVar
from uuid import UUID

from sqlalchemy import Connection

from facekeep.database.engine import Database
from facekeep.errors import BusyError
from facekeep.gallery import galleries
from facekeep.gallery.edits import Edit, editing
from facekeep.gallery.galleries import Gallery

PATIENCE_SECONDS = 15
T = TypeVar("T")


class Backfill(Generic[T]):
    def __init__(
        self,
        database: Database,
        missing: Callable[[Connection, UUID], Mapping[UUID, bytes]],
        build: Callable[[bytes], T],
        store: Callable[[Edit, Mapping[UUID, T]], None],
    ) -> None:
        self._database, self._missing, self._build, self._store = database, missing, build, store
        self._complete_at: dict[UUID, int] = {}
        self._locks: dict[UUID, threading.Lock] = {}

    def run(self, gallery: Gallery) -> Gallery:
        """The gallery as it is once nothing is missing."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while gallery.faces and self._complete_at.get(gallery.id) != gallery.revision:
            if time.monotonic() > deadline:
                raise BusyError("Templates are still being built for this backend. Try again soon.")
            with self._locks.setdefault(gallery.id, threading.Lock()):
                with self._database.connect() as connection:
                    gallery = galleries.find(connection, gallery.name)
                    crops = self._missing(connection, gallery.id)
                if not crops:
                    self._complete_at[gallery.id] = gallery.revision
                    break
                built = {face_id: self._build(jpeg) for face_id, jpeg in crops.items()}
                with editing(self._database, gallery.name, "service") as edit:
                    self._store(edit, built)
        return gallery
