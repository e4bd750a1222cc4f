"""Checks new faces against the gallery, before they can spoil it."""

from collections.abc import Sequence
from dataclasses import dataclass

from facekeep.backends.embedding import EmbeddingBackend
from facekeep.gallery import dismissals, people, search
from facekeep.gallery.edits import Edit
from facekeep.gallery.new_faces import NewFace
from facekeep.matching.screening import Screen, Suspicion
from facekeep.names import name_key


@dataclass(frozen=True)
class Screening:
    look_alike: str | None = None  # who the face almost surely is instead
    unlike_own: bool = False


def screen(backend: EmbeddingBackend, edit: Edit, faces: Sequence[NewFace]) -> list[Screening]:
    """Under the lock, or one face sent under two names at once would pass twice."""
    connection, gallery = edit.connection, edit.gallery
    ids = people.ids_of(connection, gallery.id, [face.person for face in faces])
    newcomers: dict[int, str] = {}  # under ids below zero, which nobody enrolled has
    for face in faces:
        if name_key(face.person) not in ids:
            ids[name_key(face.person)] = provisional = -1 - len(newcomers)
            newcomers[provisional] = face.person
    examiner = Screen(backend.indexes.current(gallery), backend.model.prior, backend.model.limits)
    owners = [ids[name_key(face.person)] for face in faces]
    embeddings = [face.embeddings[backend.model.id] for face in faces]
    suspicions = list(map(examiner.examine, embeddings, owners))
    suspects = {one.look_alike for one in suspicions if one.look_alike is not None}
    if not suspects:
        return [Screening(None, one.unlike_own) for one in suspicions]

    names = newcomers | search.names_of(connection, gallery.id, suspects)
    distinct = dismissals.distinct_pairs(connection, gallery.id)

    def screening(owner: int, suspicion: Suspicion) -> Screening:
        other = suspicion.look_alike
        if other is None or frozenset([owner, other]) in distinct:
            return Screening(None, suspicion.unlike_own)
        return Screening(names.get(other), suspicion.unlike_own)

    return list(map(screening, owners, suspicions))
