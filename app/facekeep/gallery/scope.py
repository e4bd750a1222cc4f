"""A caller at work in one gallery."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection

from facekeep.access.callers import Caller
from facekeep.database.engine import Database
from facekeep.errors import NotFoundError
from facekeep.gallery import galleries
from facekeep.gallery.edits import Edit, editing
from facekeep.gallery.edits import Existing as Existing
from facekeep.gallery.galleries import Gallery
from facekeep.names import DEFAULT_GALLERY


@dataclass(frozen=True)
class Scope:
    database: Database
    caller: Caller
    gallery: str
    existing: Existing = False

    @classmethod
    def of(cls, database: Database, caller: Caller, gallery: str | None) -> Self:
        """In the gallery that the caller names or has by default, if they may reach it."""
        return cls(database, caller, caller.gallery(gallery))

    @contextmanager
    def reading(self) -> Iterator[tuple[Connection, Gallery]]:
        with self.database.connect() as connection:
            yield connection, galleries.find(connection, self.gallery)

    def editing(self, *, create: bool = False) -> AbstractContextManager[Edit]:
        return editing(
            self.database, self.gallery, self.caller.id, create=create, existing=self.existing
        )

    def known(self) -> Gallery:
        """The default gallery, and those that a key names, read as empty until they are made."""
        gallery = self.find()
        if not (gallery.listed or gallery.name in (DEFAULT_GALLERY, *self.caller.galleries)):
            raise NotFoundError(f"There is no gallery {gallery.name}.")
        return gallery

    def find(self) -> Gallery:
        with self.reading() as (_, gallery):
            return gallery
