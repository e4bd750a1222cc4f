"""What the service sees in a photo, whoever it shows."""

from dataclasses import dataclass

from facekeep.gallery.galleries import Gallery
from facekeep.gallery.scope import Scope
from facekeep.recognition import building
from facekeep.recognition.backends.rsc import RscBackend
from facekeep.recognition.inputs import Upload
from facekeep.recognition.service import Service
from facekeep.vision.crops import to_jpeg
from facekeep.vision.decoding import PREVIEW_SIDE, decode
from facekeep.vision.observations import Analysis, Choice


@dataclass(frozen=True)
class Preview:
    jpeg: bytes
    width: int  # of the upright original
    height: int


def detect(
    service: Service,
    scope: Scope | None,
    data: bytes,
    choice: Choice,
    asked: str | None = None,
    *,
    embed: bool = False,
) -> Analysis:
    """As the gallery's backend would, so that boxes and flaws agree with its other answers."""
    gallery = Gallery("", backend=scope.find().backend if scope else None)
    backend = (service.embedding_backend_for if embed else service.backend_for)(gallery, asked)
    return backend.pipeline.analyse(data, choice, embed=embed)


def preview(data: bytes) -> Preview:
    photo = decode(data, PREVIEW_SIDE)
    return Preview(to_jpeg(photo.pixels), photo.width, photo.height)


def alignment_picture(service: Service, scope: Scope, photo: Upload) -> bytes:
    """A PNG of what the rsc backend makes of the largest face, or of the one that is picked."""
    backend = service.backend_for(gallery := scope.find(), "rsc")
    assert isinstance(backend, RscBackend)
    gallery = building.ready(service, gallery, backend)
    portrait = backend.pipeline.observe_for_enrolment(photo.data, photo.selector or "largest")
    return backend.picture(gallery, portrait.crop)
