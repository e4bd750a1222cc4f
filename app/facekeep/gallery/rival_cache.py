"""Spares an enrolment in a very large gallery the scan of every stored embedding."""

from collections.abc import Iterator
from functools import reduce
from uuid import UUID

import numpy as np
from sqlalchemy import Connection, LargeBinary, func, select

from facekeep.database.engine import Database
from facekeep.database.tables import Embeddings, People
from facekeep.database.vectors import packed
from facekeep.gallery.edits import Edit
from facekeep.gallery.galleries import Gallery, Space
from facekeep.gallery.index_cache import IndexCache
from facekeep.matching.adaptive import NO_RIVAL
from facekeep.matching.rivals import Faces, Rivals

FROM_FACES = 200_000  # with fewer, Postgres's scan takes under 50 ms
LONGEST = 20_000  # faces: to fetch more than that one by one is slower than the scan
STREAM_ROWS = 4096


class RivalCache:
    """It takes 36 bytes a face, and one for each dimension."""

    def __init__(self, database: Database, model: str) -> None:
        self.model, self._copies = model, IndexCache(database, model, Rivals.empty(), _load)

    def keep_up(self, every: list[Gallery]) -> None:
        """For the background. It loads those that are worth it, and drops what was erased."""
        wanted = [gallery for gallery in every if self._is_worth_it(gallery)]
        self._copies.sweep(wanted)
        for gallery in wanted:
            self._copies.current(gallery)

    def shortlist(self, edit: Edit, embedding: np.ndarray, person: int) -> list[UUID] | None:
        """None if every face is to be scanned, as in an edit that has changed some already."""
        if edit.has_changed_faces or not (
            self._is_worth_it(edit.gallery) and self._copies.holds(edit.gallery)
        ):
            return None
        ids = self._copies.current(edit.gallery, edit.connection).shortlist(embedding, person)
        return [UUID(bytes=id.tobytes()) for id in ids] if len(ids) <= LONGEST else None

    def _is_worth_it(self, gallery: Gallery) -> bool:
        space = gallery.space(self.model)
        return bool(
            space and space.complete and gallery.model == self.model and gallery.faces >= FROM_FACES
        )


def _load(connection: Connection, space: Space, since: int) -> Iterator[tuple[np.ndarray, Faces]]:
    """Each face as one value, which is several times quicker than as four."""
    parts = (
        func.uuid_send(Embeddings.face_id),
        func.int8send(Embeddings.person_id),
        func.float8send(func.coalesce(Embeddings.threshold, NO_RIVAL)),
        packed(Embeddings.vector),
    )
    query = select(reduce(lambda a, b: a.op("||", return_type=LargeBinary)(b), parts)).where(
        space.owns(Embeddings)
    )
    if since:
        changed = (
            select(People.id).filter_by(gallery_id=space.gallery_id).where(People.revision > since)
        )
        query = query.where(Embeddings.person_id == func.any(func.array(changed.scalar_subquery())))
    for values in connection.scalars(query.execution_options(yield_per=STREAM_ROWS)).partitions():
        width = (len(values[0]) - 36) // 4
        layout = [
            ("id", "u1", 16),
            ("person", ">i8"),
            ("h", ">f8"),
            ("head", "V4"),
            ("vector", ">f4", width),
        ]
        rows = np.frombuffer(b"".join(values), np.dtype(layout))
        faces = Faces(rows["id"].copy(), rows["vector"].astype(np.float32), rows["h"])
        yield rows["person"].astype(np.int64), faces
