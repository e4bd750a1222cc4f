"""Galleries, their settings, and the models that each keeps."""

from dataclasses import dataclass, fields, replace
from typing import Any
from uuid import UUID, uuid4

from sqlalchemy import Connection, bindparam, func, select
from sqlalchemy.dialects.postgresql import insert

from facekeep.database.paging import AnyRow
from facekeep.database.tables import Galleries, Spaces
from facekeep.errors import ConflictError
from facekeep.matching.stranger_rate import DEFAULT_STRANGER_RATE
from facekeep.names import DEFAULT_GALLERY, check_gallery_name

NOWHERE = UUID(int=0)


@dataclass(frozen=True)
class Space:
    """One model's view of a gallery's faces. Nothing is ever compared across spaces."""

    gallery_id: UUID
    id: int
    backend: str
    model: str
    complete: bool

    @property
    def holds_warps(self) -> bool:
        """Instead of embeddings."""
        return self.backend == "rsc"

    def owns(self, table: Any) -> Any:
        """The condition that picks this space's rows."""
        return (table.gallery_id == self.gallery_id) & (table.space_id == self.id)


@dataclass(frozen=True)
class Gallery:
    name: str
    id: UUID = NOWHERE
    stranger_rate: float = DEFAULT_STRANGER_RATE
    backend: str | None = None
    model: str | None = None
    share_metadata: bool = False
    keep_sightings_days: int = 0
    keep_unknown_faces: bool = False
    event_pictures: bool = False
    require_liveness: bool = False
    time_zone: str = "UTC"
    has_receivers: bool = False
    provisional: bool = False
    people: int = 0
    faces: int = 0  # known strangers' too
    strangers: int = 0
    revision: int = 0
    erased_revision: int = 0
    spaces: tuple[Space, ...] = ()

    @property
    def exists(self) -> bool:
        return self.id != NOWHERE

    @property
    def listed(self) -> bool:
        return self.exists and not self.provisional

    @property
    def named_faces(self) -> int:
        return self.faces - self.strangers

    @property
    def embedding_spaces(self) -> list[Space]:
        return [space for space in self.spaces if not space.holds_warps]

    def space(self, model: str | None) -> Space | None:
        return next((space for space in self.spaces if space.model == model), None)

    def ready_for(self, model: str) -> bool:
        space = self.space(model)
        return not self.faces or bool(space and space.complete)


_SPACES = select(
    func.json_agg(func.json_build_array(Spaces.id, Spaces.backend, Spaces.model, Spaces.complete))
).where(Spaces.gallery_id == Galleries.id, Spaces.retired_at.is_(None))
_COLUMNS = [getattr(Galleries, field.name) for field in fields(Gallery) if field.name != "spaces"]
_ALL = select(*_COLUMNS, _SPACES.scalar_subquery())
_WITH_FACES = _ALL.where(Galleries.faces > 0)
_NAMED = _ALL.where(Galleries.name == bindparam("name"))


def _gallery(row: AnyRow) -> Gallery:
    gallery, spaces = Gallery(*row[:-1]), sorted(row[-1] or ())
    return replace(gallery, spaces=tuple(Space(gallery.id, *space) for space in spaces))


def find(connection: Connection, name: str) -> Gallery:
    """A gallery that nobody has made yet reads as an empty one."""
    row = connection.execute(_NAMED, {"name": check_gallery_name(name)}).first()
    return _gallery(row) if row else Gallery(name)


def every(connection: Connection) -> list[Gallery]:
    return [_gallery(row) for row in connection.execute(_ALL.order_by(Galleries.name))]


def with_faces(connection: Connection) -> list[Gallery]:
    return [_gallery(row) for row in connection.execute(_WITH_FACES)]


def refuse_confusable(connection: Connection, name: str) -> None:
    """No new gallery may differ from another only in capitals. Such pairs that exist may stay."""
    folded = check_gallery_name(name).lower()
    same = select(Galleries.name).where(func.lower(Galleries.name.collate("C")) == folded)
    if name == DEFAULT_GALLERY or name in connection.scalars(same).all():
        return
    connection.execute(select(func.pg_advisory_xact_lock(func.hashtext(f"gallery {folded}"))))
    names = connection.scalars(same).all() or [DEFAULT_GALLERY] * (folded == DEFAULT_GALLERY)
    if names and name not in names:
        raise ConflictError(
            f"There is a gallery {names[0]}, which differs from {name} only in capitals. "
            "Use that one, or choose another name."
        )


def lock(connection: Connection, name: str, *, create: bool) -> Gallery:
    """Makes writers take turns. Later statements see all that earlier writers committed."""
    locking = select(Galleries.id).filter_by(name=check_gallery_name(name))
    while not connection.scalar(locking.with_for_update(key_share=True)):
        if not create:
            return Gallery(name)
        fresh = insert(Galleries).values(id=uuid4(), name=name, stranger_rate=DEFAULT_STRANGER_RATE)
        connection.execute(fresh.on_conflict_do_nothing())
    return find(connection, name)
