"""What tracking and grouping share: many observations in, one answer for each person out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

from facekeep.errors import BackendOffError
from facekeep.matching.limits import Limits
from facekeep.recognition.backends.embedding import EmbeddingBackend
from facekeep.recognition.backends.interface import Match
from facekeep.recognition.identify import Identifier
from facekeep.recognition.workers import Workload
from facekeep.vision.frames import FrameAnalyser

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Batch:
    identifier: Identifier  # held to one backend, even if the gallery moves meanwhile
    analyser: FrameAnalyser
    tracking_backend: EmbeddingBackend  # tells faces apart
    workload: Workload = field(default_factory=Workload)

    @classmethod
    def of(cls, identifier: Identifier, *, crops: bool = False, for_log: bool = False) -> Self:
        """rsc makes no embeddings, so it names the faces that another backend has told apart."""
        gallery, backend = identifier.prepared()
        crops = crops or (for_log and gallery.keep_unknown_faces)
        own = isinstance(backend, EmbeddingBackend)
        embedders = identifier.service.embedding_backends
        if not embedders:
            raise BackendOffError(f"This needs embeddings, which {backend.name} does not make.")
        tracking_backend = backend if isinstance(backend, EmbeddingBackend) else embedders[0]
        analyser = FrameAnalyser(
            tracking_backend.pipeline,
            None if own else backend.pipeline,
            crops,
            for_log and gallery.event_pictures,
            identifier.liveness_judge(gallery),
        )
        tracking_backend.pipeline.load()
        backend.pipeline.load()
        return cls(replace(identifier, backend=backend.name), analyser, tracking_backend)

    @property
    def limits(self) -> Limits:
        return self.tracking_backend.model.limits

    @property
    def backend(self) -> str:
        return self.identifier.backend or ""

    @property
    def makers(self) -> str:
        """Observations compare only where this is the same."""
        judged = " liveness" if self.analyser.judge else ""
        return f"{self.backend} {self.analyser.pipeline.model.id}{judged}"

    def each(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        return self.identifier.service.workers.map(work, items, self.workload)


def by_person(matches: Sequence[Match]) -> list[list[int]]:
    """The places of the matches, with those that got one name together, the surest first."""
    people: dict[object, list[int]] = {}
    for place, match in enumerate(matches):
        people.setdefault(match.person or place, []).append(place)
    return [
        sorted(own, key=lambda at: -(matches[at].verdict.score or 0)) for own in people.values()
    ]
