"""How far apart a gallery's strangers and its own people score."""

from dataclasses import dataclass

import numpy as np

from facekeep.database.engine import Database
from facekeep.gallery import search
from facekeep.gallery.galleries import Gallery
from facekeep.matching import scores
from facekeep.matching.index import Index
from facekeep.recognition.backends.embedding import EmbeddingBackend

SAMPLES = 1000


@dataclass(frozen=True)
class SampleScores:
    strangers: list[float]  # of enrolled faces, with their own person left out
    genuine: list[float]  # of enrolled faces, against their person's other faces


def sample_scores(database: Database, backend: EmbeddingBackend, gallery: Gallery) -> SampleScores:
    index, space = backend.indexes.current(gallery), gallery.space(backend.model.id)
    if not space or len(index.people) < 2:
        return SampleScores([], [])
    faces, rows = backend.samples(space, index)
    comparable = backend.model.limits.comparable
    faces, rows = faces[:SAMPLES], rows[:SAMPLES]
    rule, ranking = (
        backend.rule(gallery),
        scores.rank(index.project(comparable(faces)), index.vectors, 1, rows),
    )
    strangers = list(map(rule.judged, ranking.scores.tolist(), ranking.similarities[:, 0].tolist()))
    with database.connect() as connection:
        means = search.means_of(connection, space, index.people[rows].tolist())
    genuine = []
    for face, row in zip(faces, rows, strict=True):
        mean, count = means.get(index.people[row], (face, 1))
        if count > 1:
            template, probe = map(comparable, (scores.template_without(mean, count, face), face))
            score = _score_against(index, row, template, probe)
            genuine.append(rule.judged(score, float(probe @ template)))
    return SampleScores(np.round(strangers, 4).tolist(), np.round(genuine, 4).tolist())


def _score_against(index: Index, row: int, template: np.ndarray, face: np.ndarray) -> float:
    """The score of `face` as a probe that `template` wins, standing in the index at `row`."""
    both, own_row = index.project(np.array([face, template])), np.array([row, row])
    runners_up, neighbours = scores.nearest(both, index.vectors, [own_row], scores.RUNNERS_UP)[1]
    ranked = np.array([[face @ template, *runners_up]])
    return float(scores.score(ranked, neighbours[None])[0])
