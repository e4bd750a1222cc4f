"""How well a gallery tells its people from strangers, and what in it looks wrong."""

from dataclasses import dataclass

from facekeep.backends.calibrator import Calibration
from facekeep.backends.sample_scores import SampleScores, sample_scores
from facekeep.gallery import review
from facekeep.gallery.galleries import Gallery
from facekeep.gallery.review import Finding
from facekeep.jobs import building
from facekeep.service import Service
from facekeep.workflows.scope import Scope

# The weight of a gallery's own faces at the cut, from which the cut is said to rest on them.
MAINLY_GALLERY, PARTLY_GALLERY = 0.4, 0.05


@dataclass(frozen=True)
class Cut:
    cut: float
    estimated_stranger_rate: float
    basis: str  # "prior", "mixed" or "gallery"
    evidence: float
    samples: int
    stale: bool


def cuts(service: Service, gallery: Gallery) -> dict[str, Cut]:
    """For each backend that the gallery is ready for."""
    return {
        backend.name: _cut(backend.calibrator.current(gallery), gallery.stranger_rate)
        for backend in service.backends_for(gallery)
        if gallery.ready_for(backend.model_id)
    }


def _cut(calibration: Calibration, rate: float) -> Cut:
    curve = calibration.curves["identify"]
    cut, evidence = curve.cut(rate), curve.evidence(rate)
    basis = "mixed" if evidence >= PARTLY_GALLERY else "prior"
    basis = "gallery" if evidence >= MAINLY_GALLERY else basis
    return Cut(cut, curve.likely_rate(cut), basis, evidence, curve.samples, calibration.stale)


def findings(service: Service, scope: Scope, count: int) -> list[Finding]:
    """They come from embeddings, so a service that makes none finds nothing."""
    if not service.embedding_backends:
        return []
    backend = service.embedding_backend_for(gallery := scope.find())
    if not (space := building.ready(service, gallery, backend).space(backend.model_id)):
        return []
    with service.database.connect() as connection:
        return review.findings(connection, space, backend.model.limits, count)


def scores(service: Service, scope: Scope, asked: str | None = None) -> SampleScores:
    backend = service.embedding_backend_for(gallery := scope.find(), asked)
    return sample_scores(service.database, backend, building.ready(service, gallery, backend))
