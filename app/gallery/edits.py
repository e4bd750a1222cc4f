"""The transaction in which a gallery changes. It keeps templates, counts and revisions true."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import Connection, delete, func, select, update

from app.gallery import audit, galleries
from app.gallery.database import Database
from app.gallery.galleries import Gallery
from app.gallery.names import mentions
from app.gallery.tables import Faces, Galleries, JobFiles, Jobs, People


@dataclass
class Edit:
    connection: Connection
    gallery: Gallery  # as it was when the lock was taken
    actor: str
    _touched: set[int] = field(default_factory=set)
    _changes: int = 0
    _people: int = 0
    _faces: int = 0
    _erased: bool = False

    def record(self, action: str, subjects: Iterable[object]) -> None:
        audit.record(self.connection, self.actor, action, self.gallery.id, subjects)

    def touch(self, person_ids: Iterable[int], faces: int, *, net_faces: int = 0) -> None:
        """Notes that `faces` faces of these people came, went or changed."""
        self._touched.update(person_ids)
        self._changes += faces
        self._faces += net_faces

    def count_people(self, added: int) -> None:
        self._people += added

    def drop_people(self, person_ids: Collection[int], *, keep_waiting_files: bool = False) -> None:
        """Removes these people and what jobs know of them. The caller settles their rivals."""
        gone = delete(People).where(People.gallery_id == self.gallery.id, People.id.in_(person_ids))
        keys = self.connection.scalars(gone.returning(People.name_key)).all()
        self.forget_names(keys, keep_waiting_files=keep_waiting_files)
        self._people -= len(keys)
        self._erased |= bool(keys)

    def forget_names(self, keys: Collection[str], *, keep_waiting_files: bool = False) -> int:
        """Drops their files from imports, and loose files named after them. Gives how many."""
        here, execute = JobFiles.gallery_id == self.gallery.id, self.connection.execute
        execute(
            update(JobFiles)
            .where(here, JobFiles.look_alike_key.in_(keys))
            .values(look_alike_key=None)
        )
        loose = execute(select(JobFiles.id, JobFiles.path).where(here, JobFiles.name_key == ""))
        named = [id for id, path in loose if any(mentions(path, key) for key in keys)]
        files = delete(JobFiles).where(here, JobFiles.name_key.in_(keys) | JobFiles.id.in_(named))
        if keep_waiting_files:
            files = files.where(JobFiles.photo.is_(None))
        gone = execute(files.returning(JobFiles.job_id, JobFiles.photo.is_not(None))).all()
        for job_id, waiting in Counter(job for job, had_photo in gone if had_photo).items():
            job = update(Jobs).where(Jobs.gallery_id == self.gallery.id, Jobs.id == job_id)
            execute(job.values(total=Jobs.total - waiting))
        return len(gone)

    def update(self, **values: object) -> None:
        self.connection.execute(update(Galleries).where(Galleries.id == self.gallery.id), values)

    def _finish(self) -> None:
        if not (self._changes or self._people or self._erased):
            return
        revision = self.gallery.revision + max(1, self._changes)
        own = (Faces.gallery_id == People.gallery_id) & (Faces.person_id == People.id)
        self.connection.execute(
            update(People)
            .where(People.gallery_id == self.gallery.id, People.id.in_(self._touched))
            .values(
                revision=revision,
                faces=select(func.count()).where(own).scalar_subquery(),
                mean_embedding=select(func.avg(Faces.embedding)).where(own).scalar_subquery(),
            )
        )
        faces = self.gallery.faces + self._faces
        self.update(
            revision=revision,
            erased_revision=revision if self._erased else self.gallery.erased_revision,
            people=self.gallery.people + self._people,
            faces=faces,
            **({} if faces else {"model": None}),
        )


@contextmanager
def editing(database: Database, name: str, actor: str, *, create: bool = False) -> Iterator[Edit]:
    with (
        database.writers.turn(name),
        database.transaction() as connection,
        editing_within(connection, name, actor, create) as edit,
    ):
        yield edit


@contextmanager
def editing_within(connection: Connection, name: str, actor: str, create: bool) -> Iterator[Edit]:
    edit = Edit(connection, galleries.lock(connection, name, create=create), actor)
    yield edit
    edit._finish()
