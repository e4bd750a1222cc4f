"""Checks new faces against the gallery, before they can spoil it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from facekeep.errors import Advice, FacekeepError, LookAlikeError, UnlikePersonError
from facekeep.gallery import dismissals, people, search
from facekeep.gallery.edits import Edit
from facekeep.gallery.new_faces import NewFace
from facekeep.matching.arrays import unit
from facekeep.matching.screening import Screen, Suspicion
from facekeep.names import name_key
from facekeep.recognition.backends.embedding import EmbeddingBackend


@dataclass(frozen=True)
class Screening:
    look_alike: str | None = None  # who the face almost surely is instead
    unlike_own: bool = False

    @property
    def doubts(self) -> dict[str, Any]:
        """What every refusal carries, whichever of them its code names."""
        return {"look_alike": self.look_alike, "unlike_person": self.unlike_own}

    @property
    def objection(self) -> FacekeepError | None:
        if self.look_alike:
            return LookAlikeError(
                f"This face is almost surely {self.look_alike}, who is already enrolled.",
                Advice.SAME_PERSON,
                person=self.look_alike,
                **self.doubts,
            )
        if self.unlike_own:
            return UnlikePersonError(
                "This face is plainly not that of the person who has this name.",
                Advice.NAMESAKES,
                **self.doubts,
            )
        return None


def screen(
    backend: EmbeddingBackend, edit: Edit, faces: Sequence[NewFace], *, wary: bool
) -> list[Screening]:
    """Under the lock, or one face sent under two names at once would pass twice."""
    connection, gallery = edit.connection, edit.gallery
    ids = people.ids_of(connection, gallery.id, [face.person for face in faces])
    newcomers: dict[int, str] = {}  # under ids below zero, which nobody enrolled has
    for face in faces:
        if name_key(face.person) not in ids:
            ids[name_key(face.person)] = provisional = -1 - len(newcomers)
            newcomers[provisional] = face.person
    index, model = backend.indexes.current(gallery, connection), backend.model
    space = gallery.space(model.id)
    means = search.means_of(connection, space, list(ids.values())) if space else {}
    own = {person: unit(mean) for person, (mean, _) in means.items()}
    examiner = Screen(index, model.prior, model.limits, own, wary=wary)
    owners = [ids[name_key(face.person)] for face in faces]
    embeddings = np.array([face.embeddings[backend.model.id] for face in faces])
    suspicions = examiner.examine_all(embeddings, owners, np.array([bool(f.flaws) for f in faces]))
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
