"""The adaptive threshold h of Nguyen, Le and Le, "Adaptive Hyperparameter for Face Recognition"."""

import numpy as np

NO_RIVAL = -2.0  # below every similarity: nobody else is enrolled
BLOCK = 1024


def similarity(probes: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Equation 1: dot products, (p, d) and (f, d) → (p, f)."""
    return probes @ faces.T


def rival_similarities(
    faces: np.ndarray, people: np.ndarray, others: np.ndarray, other_people: np.ndarray
) -> np.ndarray:
    """Equation 1 between faces of different people, and NO_RIVAL within a person."""
    similarities = similarity(faces, others)
    similarities[people[:, None] == other_people] = NO_RIVAL
    return similarities


def thresholds(faces: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Equation 2: each face's highest similarity to another person's face."""
    blocks = (np.s_[at : at + BLOCK] for at in range(0, len(faces), BLOCK))
    return np.concatenate(
        [rival_similarities(faces[b], people[b], faces, people).max(axis=1) for b in blocks]
    )


def best_match(similarities: np.ndarray) -> np.ndarray:
    """Equation 3: the most similar face, along the last axis."""
    return similarities.argmax(axis=-1)


def required(h: float | None) -> float:
    """The paper's rule: the best match must reach its own h, which starts at 0."""
    return 0.0 if h is None else h
