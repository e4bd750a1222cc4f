"""Who is this, and is this that person?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.backends.interface import Match, Question
from app.backends.service import Service
from app.errors import NotFoundError
from app.gallery import search
from app.gallery.galleries import Gallery
from app.matching import decision
from app.matching.decision import Verdict
from app.vision.pipeline import Sighting


def identify(
    service: Service,
    gallery: str,
    backend: str,
    sightings: Sequence[Sighting],
    question: Question,
) -> list[Match]:
    describe = service.backend(backend).describe
    probes = [describe(sighting) for sighting in sightings]
    return match(service, gallery, backend, probes, [bool(s.flaws) for s in sightings], question)


def match(
    service: Service,
    gallery: str,
    backend: str,
    probes: list[np.ndarray],
    flawed: Sequence[bool],
    question: Question,
) -> list[Match]:
    """For the faces of one photo."""
    if not probes:
        return []
    with service.metrics.stages.labels("match").time():
        matches = service.backend(backend).match(service.open(gallery, backend), probes, question)
    verdicts = [decision.unless_flawed(m.verdict, f) for m, f in zip(matches, flawed, strict=True)]
    verdicts = decision.one_face_a_name(verdicts, [match.person for match in matches])
    for verdict in verdicts:
        service.metrics.decisions.labels(backend, verdict.reason or "named").inc()
    return [replace(m, verdict=verdict) for m, verdict in zip(matches, verdicts, strict=True)]


def template_of(service: Service, gallery: Gallery, person: str) -> np.ndarray:
    with service.database.connect() as connection:
        template = search.template_of(connection, gallery.id, person)
    if template is None:
        raise NotFoundError("Nobody of that name has a face in this gallery.")
    return template


def verify(
    service: Service, gallery: Gallery, probe: np.ndarray, claimed: np.ndarray, flawed: bool
) -> Verdict:
    """Two different people pass at most at the gallery's stranger rate."""
    curve = service.facenet.calibrator.current(gallery).curves["verify"]
    verdict = decision.by_curve(float(probe @ claimed), curve, gallery.stranger_rate)
    return decision.unless_flawed(verdict, flawed)
