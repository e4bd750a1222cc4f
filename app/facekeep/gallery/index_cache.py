"""Each gallery's vectors in this process's memory, brought up to date before every use."""

import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from uuid import UUID

import numpy as np
from sqlalchemy import Connection, func, select

from facekeep.database.engine import Database
from facekeep.database.tables import People
from facekeep.gallery import galleries
from facekeep.gallery.galleries import Gallery
from facekeep.matching.index import Index

# (connection, gallery id, revision) → blocks of (people, vectors) for those changed since then
Loader = Callable[[Connection, UUID, int], Iterator[tuple[np.ndarray, np.ndarray]]]


@dataclass
class _Copy:
    index: Index
    revision: int = 0
    model: str | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


class IndexCache:
    """Holds ids and vectors, never names."""

    def __init__(
        self, database: Database, empty: Index, load: Loader, max_faces: float = math.inf
    ) -> None:
        self._max_faces = max_faces
        self._database, self._empty, self._load = database, empty, load
        self._copies: dict[UUID, _Copy] = {}

    def current(self, gallery: Gallery) -> Index:
        """At least as new as `gallery`."""
        if not gallery.exists:
            return self._empty
        copy = self._copies.setdefault(gallery.id, _Copy(self._empty))
        with copy.lock:
            if copy.revision != gallery.revision:
                self._update(copy, gallery)
            return copy.index

    def sweep(self, every: list[Gallery]) -> None:
        """Drops what was erased, even where no request comes to ask."""
        alive = {gallery.id: gallery for gallery in every if gallery.faces <= self._max_faces}
        for gallery_id in list(self._copies):
            if gallery_id not in alive:
                self._copies.pop(gallery_id, None)
        for gallery_id in alive.keys() & list(self._copies):
            self.current(alive[gallery_id])

    def _update(self, copy: _Copy, asked: Gallery) -> None:
        with self._database.transaction("REPEATABLE READ") as connection:
            gallery = galleries.find(connection, asked.name)
            index, since = copy.index, copy.revision
            if gallery.id != asked.id or gallery.revision < since or gallery.model != copy.model:
                index, since = self._empty, 0  # erased, restored from a backup, or re-embedded
            if len(index.people):
                ids = select(func.array_agg(People.id)).where(People.gallery_id == asked.id)
                changed = connection.scalar(ids.where(People.revision > since)) or []
                kept = ~np.isin(index.people, changed)
                if gallery.erased_revision > since:
                    kept &= np.isin(index.people, connection.scalar(ids) or [])
                index = index.only(kept)
            copy.index = index.extended(self._load(connection, asked.id, since))
            copy.revision, copy.model = gallery.revision, gallery.model
