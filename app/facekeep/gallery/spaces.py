"""Which models a gallery keeps, and which of them is its default."""

from dataclasses import replace
from datetime import timedelta

from sqlalchemy import Connection, delete, func, insert, select, tuple_, update

from facekeep.database.tables import Embeddings, Spaces, Templates
from facekeep.gallery import galleries
from facekeep.gallery.edits import Edit
from facekeep.gallery.galleries import Space

GRACE = timedelta(minutes=1)  # requests in flight may still read a space that has just retired
DISCARD_ROWS = 5000


def keep(edit: Edit, backend: str, model: str) -> Space:
    """The gallery's space for this model, which starts empty. A gallery's first is its default."""
    if not (space := edit.gallery.space(model)):
        complete = not edit.gallery.faces
        row = {"backend": backend, "model": model, "complete": complete}
        added = insert(Spaces).values(gallery_id=edit.gallery.id, **row).returning(Spaces.id)
        space_id = edit.connection.execute(added).scalar_one()
        space = Space(edit.gallery.id, space_id, backend, model, complete)
        edit.gallery = replace(edit.gallery, spaces=(*edit.gallery.spaces, space))
    if edit.gallery.backend in (None, backend) and edit.gallery.model is None:
        make_default(edit, space)
    return space


def set_complete(edit: Edit, space: Space, complete: bool) -> None:
    _update(edit, space, complete=complete)


def make_default(edit: Edit, space: Space) -> None:
    """Retires the embeddings that it takes over from."""
    earlier = edit.gallery.space(edit.gallery.model)
    if earlier and earlier.id != space.id:
        _update(edit, earlier, retired_at=func.now())
    edit.update(backend=space.backend, model=None if space.holds_warps else space.model)


def discard_retired(connection: Connection) -> bool:
    """Deletes a batch of retired rows, if there are any. It waits for no writer."""
    due = select(Spaces.gallery_id, Spaces.id).where(Spaces.retired_at < func.now() - GRACE)
    if not (retired := connection.execute(due.limit(1)).first()):
        return False
    gallery_id, space_id = retired
    for table, owner in ((Embeddings, Embeddings.face_id), (Templates, Templates.person_id)):
        key = (table.gallery_id, owner, table.space_id)
        batch = select(*key).filter_by(gallery_id=gallery_id, space_id=space_id).limit(DISCARD_ROWS)
        doomed = delete(table).where(tuple_(*key).in_(batch.with_for_update(skip_locked=True)))
        if connection.execute(doomed).rowcount:
            return True
    connection.execute(delete(Spaces).filter_by(gallery_id=gallery_id, id=space_id))
    return True


def _update(edit: Edit, space: Space, **values: object) -> None:
    row = update(Spaces).filter_by(gallery_id=space.gallery_id, id=space.id)
    edit.connection.execute(row.values(values))
    kept = galleries.find(edit.connection, edit.gallery.name).spaces
    edit.gallery = replace(edit.gallery, spaces=kept)
