"""How far apart a gallery's strangers and its own people score."""

import numpy as np

from app.backends.service import Service
from app.gallery import search
from app.gallery.galleries import Gallery
from app.gallery.review import without
from app.matching import scores

SAMPLES = 1000


def sample_scores(service: Service, gallery: Gallery) -> tuple[np.ndarray, np.ndarray]:
    """Of enrolled faces: as strangers, without their person; and as probes, without themselves."""
    index = service.facenet.mirror.current(gallery)
    if len(index.people) < 2:
        return np.empty(0), np.empty(0)
    faces, rows = (part[:SAMPLES] for part in service.facenet.samples(gallery, index))
    strangers = scores.rank(index.project(faces), index.vectors, left_out=rows).scores
    with service.database.connect() as connection:
        means = search.means_of(connection, gallery.id, index.people[rows].tolist())
    genuine = []
    for face, row in zip(faces, rows, strict=True):
        mean, count = means.get(index.people[row], (face, 1))
        if count > 1:
            rest = without(mean, count, face)
            both = index.project(np.array([face, rest]))
            _, others = scores.nearest(
                both, index.vectors, [np.array([row, row])], scores.RUNNERS_UP
            )
            genuine.append(scores.score(np.r_[face @ rest, others[0]][None], others[1:])[0])
    return strangers, np.array(genuine)
