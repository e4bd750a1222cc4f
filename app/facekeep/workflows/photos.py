"""What the service sees in a photo, whoever it shows."""

from dataclasses import dataclass

from facekeep.backends.rsc import RscBackend
from facekeep.service import Service
from facekeep.vision.crops import to_jpeg
from facekeep.vision.decoding import decode
from facekeep.vision.observations import Choice, Survey
from facekeep.workflows.inputs import Upload
from facekeep.workflows.scope import Scope


@dataclass(frozen=True)
class Preview:
    jpeg: bytes
    width: int  # of the upright original
    height: int


def detect(service: Service, data: bytes, choice: Choice, *, embed: bool = False) -> Survey:
    backend = service.embedding_backend() if embed else service.backend()
    return backend.pipeline.survey(data, choice, embed=embed)


def preview(data: bytes) -> Preview:
    photo = decode(data)
    return Preview(to_jpeg(photo.pixels), photo.width, photo.height)


def alignment_picture(service: Service, scope: Scope, photo: Upload) -> bytes:
    """A PNG of what the rsc backend makes of the largest face, or of the one that is picked."""
    backend = service.backend("rsc")
    assert isinstance(backend, RscBackend)
    gallery = service.open(scope.gallery, backend)
    portrait = backend.pipeline.portray(photo.data, photo.selector or "largest")
    return backend.picture(gallery, portrait.crop)
