"""Galleries and their one setting."""

from dataclasses import dataclass, fields
from uuid import UUID, uuid4

from sqlalchemy import Connection, bindparam, select
from sqlalchemy.dialects.postgresql import insert

from facekeep.database.tables import Galleries
from facekeep.errors import ModelMismatchError
from facekeep.names import check_gallery_name

DEFAULT_STRANGER_RATE = 0.01
LOWEST_STRANGER_RATE, HIGHEST_STRANGER_RATE = 0.0001, 0.2
NOWHERE = UUID(int=0)


@dataclass(frozen=True)
class Gallery:
    name: str
    id: UUID = NOWHERE
    stranger_rate: float = DEFAULT_STRANGER_RATE
    model: str | None = None
    people: int = 0
    faces: int = 0
    revision: int = 0
    erased_revision: int = 0

    @property
    def exists(self) -> bool:
        return self.id != NOWHERE

    def require_model(self, model: str) -> None:
        if self.model not in (None, model):
            raise ModelMismatchError(
                f"Gallery {self.name} was embedded with {self.model}, but this service runs "
                f"{model}. Start with the earlier weights, or switch the gallery over with "
                f"`facekeep reembed --gallery {self.name}`."
            )


_ALL = select(*(getattr(Galleries, field.name) for field in fields(Gallery)))
_NAMED = _ALL.where(Galleries.name == bindparam("name"))


def find(connection: Connection, name: str) -> Gallery:
    """A gallery that nobody has made yet reads as an empty one."""
    row = connection.execute(_NAMED, {"name": check_gallery_name(name)}).first()
    return Gallery(*row) if row else Gallery(name)


def every(connection: Connection) -> list[Gallery]:
    return [Gallery(*row) for row in connection.execute(_ALL.order_by(Galleries.name))]


def lock(connection: Connection, name: str, *, create: bool) -> Gallery:
    """Makes writers take turns. Later statements see all that earlier writers committed."""
    locking = _NAMED.with_for_update(key_share=True)
    while not (row := connection.execute(locking, {"name": check_gallery_name(name)}).first()):
        if not create:
            return Gallery(name)
        fresh = insert(Galleries).values(id=uuid4(), name=name, stranger_rate=DEFAULT_STRANGER_RATE)
        connection.execute(fresh.on_conflict_do_nothing())
    return Gallery(*row)
