"""The faces of people who have lately been candidates, for as long as their gallery is unchanged.

It spares most requests a query, which is a tenth of their time.
"""

from dataclasses import dataclass
from uuid import UUID

import numpy as np

from facekeep.database.engine import Database
from facekeep.gallery import search
from facekeep.gallery.galleries import Gallery, Space
from facekeep.gallery.search import Nearest, OwnFaces

MAX_FACES = 10_000  # in all galleries; past it the cache starts again


@dataclass(frozen=True)
class _Held:
    revision: int
    people: dict[int, OwnFaces]


class FaceCache:
    def __init__(self, database: Database) -> None:
        self._database, self._added = database, 0
        self._held: dict[tuple[UUID, int], _Held] = {}

    def nearest(
        self, gallery: Gallery, space: Space, probe: np.ndarray, people: list[int]
    ) -> dict[int, Nearest]:
        """Of each of these people who is still there, as of `gallery` or later."""
        if self._added > MAX_FACES:
            self._held, self._added = {}, 0
        held = self._held.get(key := (gallery.id, space.id))
        if not held or held.revision != gallery.revision:
            held = self._held[key] = _Held(gallery.revision, {})
        if missing := [person for person in people if person not in held.people]:
            with self._database.connect() as connection:
                found = search.faces_of(connection, space, missing)
            held.people.update(found)
            self._added += sum(len(own.face_ids) for own in found.values())
        return {p: held.people[p].nearest(probe) for p in people if p in held.people}

    def sweep(self, every: list[Gallery]) -> None:
        """Forgets what may have been erased, even where no request comes to ask."""
        revisions = {gallery.id: gallery.revision for gallery in every}
        for key, held in list(self._held.items()):
            if revisions.get(key[0]) != held.revision:
                self._held.pop(key, None)
