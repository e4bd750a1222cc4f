"""How well a gallery tells its people from strangers."""

from dataclasses import dataclass

from facekeep.gallery.galleries import Gallery
from facekeep.gallery.scope import Scope
from facekeep.recognition import building
from facekeep.recognition.backends.embedding import EmbeddingBackend
from facekeep.recognition.backends.interface import Backend
from facekeep.recognition.backends.sample_scores import SampleScores, sample_scores
from facekeep.recognition.service import Service

# The weight of a gallery's own faces at the cut, from which the cut is said to rest on them.
MAINLY_GALLERY, PARTLY_GALLERY = 0.4, 0.05


@dataclass(frozen=True)
class Cut:
    cut: float
    floor: float | None
    estimated_stranger_rate: float
    basis: str  # "prior", "mixed" or "gallery"
    prior: str  # "measured" or "cautious"
    evidence: float
    samples: int
    stale: bool


def cuts(service: Service, gallery: Gallery) -> dict[str, Cut]:
    """For each backend that the gallery is ready for."""
    return {
        backend.name: _cut(backend, gallery)
        for backend in service.backends_for(gallery)
        if gallery.ready_for(backend.model_id)
    }


def _cut(backend: Backend, gallery: Gallery) -> Cut:
    calibration, rate = backend.calibrator.current(gallery), gallery.stranger_rate
    curve = calibration.curves["identify"]
    cut, evidence = curve.cut(rate), curve.evidence(rate)
    basis = "mixed" if evidence >= PARTLY_GALLERY else "prior"
    return Cut(
        cut=cut,
        floor=backend.model.limits.floor_at(rate)
        if isinstance(backend, EmbeddingBackend)
        else None,
        estimated_stranger_rate=curve.likely_rate(cut),
        basis="gallery" if evidence >= MAINLY_GALLERY else basis,
        prior="cautious" if backend.pipeline.model.prior.borrowed else "measured",
        evidence=evidence,
        samples=curve.samples,
        stale=calibration.stale,
    )


def scores(service: Service, scope: Scope, asked: str | None = None) -> SampleScores:
    backend = service.embedding_backend_for(gallery := scope.find(), asked)
    return sample_scores(service.database, backend, building.ready(service, gallery, backend))
