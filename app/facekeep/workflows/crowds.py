"""What tracking and grouping share: many looks in, one answer for each person out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

from facekeep.backends.embedding import EmbeddingBackend
from facekeep.backends.interface import Match
from facekeep.errors import BackendOffError
from facekeep.matching.limits import Limits
from facekeep.vision.looks import Looker
from facekeep.workers import Task
from facekeep.workflows.identify import Identifier

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Crowd:
    identifier: Identifier  # held to one backend, even if the gallery moves meanwhile
    looker: Looker
    follower: EmbeddingBackend  # tells faces apart
    task: Task = field(default_factory=Task)

    @classmethod
    def of(cls, identifier: Identifier, *, crops: bool = False) -> Self:
        """rsc makes no embeddings, so it names the faces that another backend has told apart."""
        gallery, backend = identifier.prepared()
        crops = crops or (identifier.sighting and gallery.keep_unknown_faces)
        own = isinstance(backend, EmbeddingBackend)
        embedders = identifier.service.embedding_backends
        if not embedders:
            raise BackendOffError(f"This needs embeddings, which {backend.name} does not make.")
        follower = backend if isinstance(backend, EmbeddingBackend) else embedders[0]
        looker = Looker(follower.pipeline, None if own else backend.pipeline, crops)
        follower.pipeline.load()
        backend.pipeline.load()
        return cls(replace(identifier, backend=backend.name), looker, follower)

    @property
    def limits(self) -> Limits:
        return self.follower.model.limits

    @property
    def backend(self) -> str:
        return self.identifier.backend or ""

    @property
    def makers(self) -> str:
        """Looks compare only where this is the same."""
        return f"{self.backend} {self.looker.pipeline.model.id}"

    def each(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        return self.identifier.service.workers.map(work, items, self.task)


def by_person(matches: Sequence[Match]) -> list[list[int]]:
    """The places of the matches, with those that got one name together, the surest first."""
    people: dict[object, list[int]] = {}
    for place, match in enumerate(matches):
        people.setdefault(match.person or place, []).append(place)
    return [
        sorted(own, key=lambda at: -(matches[at].verdict.score or 0)) for own in people.values()
    ]
