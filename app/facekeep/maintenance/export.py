"""Hands out an archive, and notes that it did."""

from collections.abc import Iterator
from functools import partial
from tempfile import SpooledTemporaryFile

from facekeep.access import audit
from facekeep.access.callers import Caller
from facekeep.archive import writing
from facekeep.database.engine import Database
from facekeep.errors import NotFoundError
from facekeep.gallery import galleries

IN_MEMORY_BYTES = 64 * 2**20


def export(database: Database, caller: Caller, only: str | None = None) -> Iterator[bytes]:
    """One gallery; or all of them, with keys and the audit trail."""
    with database.transaction() as connection:
        chosen = [g for g in galleries.every(connection) if g.listed and only in (None, g.name)]
        if only and not chosen:
            raise NotFoundError("There is no such gallery.")
        for gallery in chosen:
            audit.record(connection, caller.id, "gallery.exported", gallery.id, [gallery.id])
    return writing.write(database, only)


def spooled(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Reads them all now, so that a slow receiver holds no transaction. Its file has no name."""
    file = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115
    for chunk in chunks:
        file.write(chunk)
    file.seek(0)
    return iter(partial(file.read, 2**18), b"")
