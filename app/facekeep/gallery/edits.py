"""The transaction in which a gallery changes. It keeps templates, counts and revisions true."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from sqlalchemy import Connection, delete, func, insert, select, update

from facekeep.access import audit
from facekeep.database import purge_requests
from facekeep.database.engine import Database
from facekeep.database.notifications import notify
from facekeep.database.purge_requests import Deleted
from facekeep.database.tables import Embeddings, Faces, Galleries, People, Spaces, Templates
from facekeep.errors import InvalidInputError, NotFoundError
from facekeep.gallery import galleries, import_files
from facekeep.gallery.galleries import Gallery
from facekeep.matching.stranger_rate import HIGHEST_STRANGER_RATE, LOWEST_STRANGER_RATE

# What a caller would rather fail than have made: the gallery and any person, or just the gallery.
Existing = bool | Literal["gallery"]


@dataclass
class Edit:
    connection: Connection
    gallery: Gallery  # its counts and revision are as they were when the lock was taken
    actor: str
    existing: bool = False  # nobody may be added
    _touched: set[int] = field(default_factory=set)
    _changes: int = 0
    _people: int = 0
    _strangers: int = 0
    _faces: int = 0
    _erased: bool = False
    _deleted: set[Deleted] = field(default_factory=set)

    def record(self, action: str, subjects: Iterable[object]) -> None:
        audit.record(self.connection, self.actor, action, self.gallery.id, subjects)

    def request_purge(self, kind: Deleted) -> None:
        if kind not in self._deleted:
            self._deleted.add(kind)
            self.connection.execute(purge_requests.adding(kind))

    def touch(self, person_ids: Iterable[int], faces: int, *, net_faces: int = 0) -> None:
        """Notes that `faces` faces of these people came, went or changed."""
        self._touched.update(person_ids)
        self._changes += faces
        self._faces += net_faces

    @property
    def has_changed_faces(self) -> bool:
        return bool(self._changes or self._erased)

    def count_people(self, added: int, strangers: int = 0) -> None:
        self._people += added
        self._strangers += strangers

    def drop_people(self, person_ids: Collection[int]) -> None:
        """Removes these people and what jobs know of them. The caller settles their rivals."""
        gone = delete(People).where(People.gallery_id == self.gallery.id, People.id.in_(person_ids))
        dropped = self.connection.scalars(gone.returning(People.name_key)).all()
        keys = [key for key in dropped if key is not None]
        import_files.forget(self.connection, self.gallery.id, keys)
        self.count_people(-len(keys), strangers=len(keys) - len(dropped))
        self._erased |= bool(dropped)

    def set_stranger_rate(self, rate: float) -> None:
        if not LOWEST_STRANGER_RATE <= rate <= HIGHEST_STRANGER_RATE:
            raise InvalidInputError(
                f"The stranger rate is a share from {LOWEST_STRANGER_RATE} to "
                f"{HIGHEST_STRANGER_RATE}; 0.01 means 1%."
            )
        self.configure(stranger_rate=rate)

    def configure(self, **settings: Any) -> None:
        self.update(provisional=False, **settings)
        self.record("gallery.configured", [self.gallery.id])

    def update(self, **values: Any) -> None:
        self.connection.execute(update(Galleries).where(Galleries.id == self.gallery.id), values)
        self.gallery = replace(self.gallery, **values)

    def _finish(self) -> None:
        if not (self._touched or self._changes or self._people or self._erased):
            return
        revision = self.gallery.revision + max(1, self._changes)
        own = (Faces.gallery_id == People.gallery_id) & (Faces.person_id == People.id)
        self.connection.execute(
            update(People)
            .where(People.gallery_id == self.gallery.id, People.id.in_(self._touched))
            .values(revision=revision, faces=select(func.count()).where(own).scalar_subquery())
        )
        self._renew_templates()
        self.update(
            provisional=False,
            revision=revision,
            erased_revision=revision if self._erased else self.gallery.erased_revision,
            people=self.gallery.people + self._people,
            strangers=self.gallery.strangers + self._strangers,
            faces=self.gallery.faces + self._faces,
        )
        if not self.gallery.faces:  # any weights may fill it again
            self.connection.execute(delete(Spaces).filter_by(gallery_id=self.gallery.id))
            self.update(model=None)

    def _renew_templates(self) -> None:
        owner = (Embeddings.gallery_id, Embeddings.person_id, Embeddings.space_id)
        means = select(*owner, func.count(), func.avg(Embeddings.vector)).group_by(*owner)
        means = means.where(Embeddings.person_id.in_(self._touched))
        columns = ("gallery_id", "person_id", "space_id", "faces", "mean")
        outdated = delete(Templates).where(Templates.person_id.in_(self._touched))
        for space in self.gallery.embedding_spaces:
            self.connection.execute(outdated.where(space.owns(Templates)))
            renewed = means.where(space.owns(Embeddings))
            self.connection.execute(insert(Templates).from_select(columns, renewed))


@contextmanager
def editing(
    database: Database, name: str, actor: str, *, create: bool = False, existing: Existing = False
) -> Iterator[Edit]:
    """`existing` overrules `create`."""
    create = create and not existing
    with database.writers.turn(name), database.transaction() as connection:
        if create:
            galleries.refuse_confusable(connection, name)
        with editing_within(connection, name, actor, create) as edit:
            if existing and not edit.gallery.listed:
                raise NotFoundError(f"There is no gallery {name}. It may have been erased.")
            edit.existing = existing is True
            yield edit


@contextmanager
def editing_within(connection: Connection, name: str, actor: str, create: bool) -> Iterator[Edit]:
    edit = Edit(connection, galleries.lock(connection, name, create=create), actor)
    yield edit
    edit._finish()
    notify(connection)
