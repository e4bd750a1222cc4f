"""One model's vectors of each gallery, held in memory and brought up to date before every use."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, Self, TypeVar
from uuid import UUID

import numpy as np
from sqlalchemy import Connection, func, select

from facekeep.database.engine import Database
from facekeep.database.tables import People
from facekeep.gallery import galleries
from facekeep.gallery.galleries import Gallery, Space

T = TypeVar("T", bound="Held")
# (connection, space, revision) → blocks of (people, their rows) for those changed since then
Loader = Callable[[Connection, Space, int], Iterator[tuple[np.ndarray, Any]]]


class Held(Protocol):
    """Immutable rows, each of one person."""

    @property
    def people(self) -> np.ndarray: ...

    def only(self, kept: np.ndarray) -> Self: ...

    def extended(self, blocks: Iterable[tuple[np.ndarray, Any]], /) -> Self: ...


@dataclass
class _Copy(Generic[T]):
    index: T
    revision: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class IndexCache(Generic[T]):
    """Holds ids and vectors, never names."""

    def __init__(
        self,
        database: Database,
        model: str,
        empty: T,
        load: Loader,
        max_faces: float = math.inf,
    ) -> None:
        self._database, self._model, self._max_faces = database, model, max_faces
        self._empty, self._load = empty, load
        self._copies: dict[tuple[UUID, int], _Copy[T]] = {}

    def current(self, gallery: Gallery, locked: Connection | None = None) -> T:
        """At least as new as `gallery`. Whoever has `locked` it lends their connection."""
        if not (space := gallery.space(self._model)):
            return self._empty
        copy = self._copies.setdefault((gallery.id, space.id), _Copy(self._empty))
        if copy.revision == gallery.revision:
            return copy.index
        # The connection first, or the lock's holder could wait for one that its waiters have.
        reading = nullcontext(locked) if locked else self._database.transaction("REPEATABLE READ")
        with reading as connection, copy.lock:
            if copy.revision != gallery.revision:
                self._update(connection, copy, gallery.name, space)
            return copy.index

    def holds(self, gallery: Gallery) -> bool:
        """Whether it has been loaded, so that `current` has only its changes to fetch."""
        space = gallery.space(self._model)
        return bool(space and (copy := self._copies.get((gallery.id, space.id))) and copy.revision)

    def sweep(self, every: list[Gallery]) -> None:
        """Drops what was erased or retired, even where no request comes to ask."""
        alive = {
            (gallery.id, space.id): gallery
            for gallery in every
            if (space := gallery.space(self._model)) and gallery.faces <= self._max_faces
        }
        for key in list(self._copies):
            if key in alive:
                self.current(alive[key])
            else:
                self._copies.pop(key, None)

    def _update(self, connection: Connection, copy: _Copy[T], name: str, space: Space) -> None:
        gallery = galleries.find(connection, name)
        index, since = copy.index, copy.revision
        if gallery.id != space.gallery_id or gallery.revision < since:
            index, since = self._empty, 0  # erased, or restored from a backup
        if len(index.people):
            ids = select(func.array_agg(People.id)).where(People.gallery_id == gallery.id)
            changed = connection.scalar(ids.where(People.revision > since)) or []
            kept = ~np.isin(index.people, changed)
            if gallery.erased_revision > since:
                kept &= np.isin(index.people, connection.scalar(ids) or [])
            index = index.only(kept)
        copy.index = index.extended(self._load(connection, space, since))
        copy.revision = gallery.revision  # last, since readers check it without the lock
