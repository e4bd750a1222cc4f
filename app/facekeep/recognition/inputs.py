"""The two ways in which a caller shows a face."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facekeep.errors import InvalidInputError
from facekeep.gallery.galleries import Gallery
from facekeep.recognition.backends.embedding import EmbeddingBackend
from facekeep.recognition.service import Service


@dataclass(frozen=True)
class Upload:
    data: bytes  # a photo's file
    selector: str | None = None  # picks one of its faces


@dataclass(frozen=True)
class ReadyEmbedding:
    values: Sequence[float]
    model: str | None = None  # the id of what made it; by default, the gallery's

    def accept(
        self, service: Service, gallery: Gallery, asked: str | None
    ) -> tuple[EmbeddingBackend, np.ndarray]:
        """The backend whose model made it, and the embedding at unit length."""
        if asked and not isinstance(service.backend(asked), EmbeddingBackend):
            raise InvalidInputError(f"The {asked} backend needs `image`, not `embedding`.")
        makers = (b.name for b in service.embedding_backends if b.model_id == self.model)
        backend = service.embedding_backend_for(gallery, asked or next(makers, None))
        return backend, backend.accept(self.values, self.model or backend.model_id)
