"""Erasing a face, a person, everyone or the gallery."""

from collections.abc import Collection
from uuid import UUID

from sqlalchemy import delete, func, select

from facekeep.access import keys
from facekeep.database.purge_requests import Deleted
from facekeep.database.tables import Faces, Galleries, Jobs, People
from facekeep.errors import NotFoundError
from facekeep.gallery import faces, import_files, people, thresholds
from facekeep.gallery.edits import Edit
from facekeep.names import name_key, storable


def erase_face(edit: Edit, face_id: UUID, *, keep_person: bool = False) -> faces.Face:
    face = faces.get(edit.connection, edit.gallery, face_id)
    _delete(edit, face.person_id, [face_id])
    edit.request_purge(Deleted.FACES)
    edit.record("face.erased", [face_id])
    if not keep_person:
        people.drop_if_blank(edit, face.person_id)
    return face


def erase_faces_of(edit: Edit, name: str) -> int:
    """Gives how many there were. The person stays."""
    person = people.get(edit.connection, edit.gallery.id, name)
    if face_ids := people.face_ids(edit, person.id):
        _delete(edit, person.id, face_ids)
        edit.request_purge(Deleted.FACES)
        edit.record("face.erased", face_ids)
    return len(face_ids)


def erase_stranger(edit: Edit, face_id: UUID) -> None:
    face = faces.get(edit.connection, edit.gallery, face_id, faces.STRANGERS)
    _delete(edit, face.person_id, [face_id])
    edit.drop_people([face.person_id])
    edit.request_purge(Deleted.FACES)
    edit.record("stranger.erased", [face_id])


def erase_person(edit: Edit, name: str) -> int:
    """Gives the number of faces. Also erases someone known only from an import's files."""
    connection, gallery_id = edit.connection, edit.gallery.id
    if person := people.find(connection, gallery_id, name):
        former = select(People.former_keys).filter_by(gallery_id=gallery_id, id=person.id)
        keys = [name_key(name), *(connection.scalar(former) or ())]
        _delete(edit, person.id, people.face_ids(edit, person.id))
        edit.drop_people([person.id])
    elif storable(name) and import_files.forget(connection, gallery_id, [name_key(name)]):
        keys = [name_key(name)]
    else:
        raise NotFoundError("Nobody of that name is in this gallery.")
    shown = [name_key(person.display_name)] if person and person.display_name else []
    import_files.bar(connection, gallery_id, keys)
    import_files.blot_out(connection, gallery_id, keys + shown)
    edit.request_purge(Deleted.PEOPLE)
    edit.record("person.erased", [person.id if person else "files"])
    return person.faces if person else 0


def erase_expired(edit: Edit, person_id: int) -> None:
    due = select(People.name).filter_by(gallery_id=edit.gallery.id, id=person_id)
    if not (name := edit.connection.scalar(due.where(People.expires_at <= func.now()))):
        raise NotFoundError("Their time is not up, or they have been erased already.")
    erase_person(edit, name)


def erase_everyone(edit: Edit) -> int:
    """Gives the number of people. The gallery, its settings and its known strangers stay."""
    connection, gallery = edit.connection, edit.gallery
    everyone = people.all_ids(connection, gallery.id)
    nameless = select(Faces.id).join(People).where(People.name_key.is_(None))
    strangers = connection.scalars(nameless.where(People.gallery_id == gallery.id)).all()
    connection.execution_options(unbounded=True)
    connection.execute(delete(Jobs).where(Jobs.gallery_id == gallery.id))
    with thresholds.resettling(edit, strangers):
        edit.drop_people(everyone)
    edit.touch([], gallery.named_faces, net_faces=-gallery.named_faces)
    edit.request_purge(Deleted.PEOPLE)
    edit.record("person.erased", everyone)
    return edit.gallery.people


def erase_gallery(edit: Edit, *, keep_keys: bool = False) -> None:
    if not edit.gallery.exists:
        raise NotFoundError("There is no such gallery.")
    edit.connection.execution_options(unbounded=True)
    edit.connection.execute(delete(Galleries).where(Galleries.id == edit.gallery.id))
    if not keep_keys:
        keys.withdraw(edit.connection, edit.actor, edit.gallery.name)
    edit.request_purge(Deleted.EVERYTHING)
    edit.record("gallery.erased", [edit.gallery.id])


def _delete(edit: Edit, person_id: int, face_ids: Collection[UUID]) -> None:
    doomed = delete(Faces).where(Faces.gallery_id == edit.gallery.id, Faces.id.in_(face_ids))
    with thresholds.resettling(edit, face_ids):
        edit.connection.execute(doomed)
    edit.touch([person_id], len(face_ids), net_faces=-len(face_ids))
