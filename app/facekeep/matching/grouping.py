"""Sorting faces into people: average linkage, in memory that grows only with their number."""

from collections.abc import Callable

import numpy as np

from facekeep.matching.arrays import unit
from facekeep.matching.limits import Limits
from facekeep.matching.scores import BLOCK_CELLS

Check = Callable[[], None]  # is called at each step, and raises to stop the work


def _go_on() -> None:
    pass


def group(
    faces: np.ndarray, photos: np.ndarray, flawed: np.ndarray, limits: Limits, check: Check = _go_on
) -> list[list[int]]:
    """Rows of the (n, d) embeddings, largest group first. No group has two faces of one photo.

    Poor faces embed close together whoever they are. So they may join a group of good ones, but
    take a higher similarity to form their own.
    """
    faces, good = limits.comparable(faces), np.flatnonzero(~flawed)
    groups = [good[rows].tolist() for rows in link(faces[good], photos[good], limits.same, check)]
    means = np.array([faces[rows].mean(axis=0) for rows in groups]).reshape(-1, faces.shape[1])
    left: list[int] = []
    for row in np.flatnonzero(flawed).tolist():
        check()
        similarities = means @ faces[row]
        near = sorted(np.flatnonzero(similarities >= limits.same), key=lambda g: -similarities[g])
        home = next((groups[g] for g in near if photos[row] not in photos[groups[g]]), left)
        home.append(row)
    poor = np.array(left, np.intp)
    groups += [poor[rows].tolist() for rows in link(faces[poor], photos[poor], limits.close, check)]
    return sorted(map(sorted, groups), key=lambda rows: (-len(rows), rows[0]))


def like_a_larger_group(
    faces: np.ndarray, groups: list[list[int]], limits: Limits, check: Check = _go_on
) -> np.ndarray:
    """For each face, whether enrolment might take it for an earlier one of the groups.

    That errs on the safe side, since a crop's embedding differs a little from its photo's.
    """
    faces, found = limits.comparable(faces), np.zeros(len(faces), bool)
    templates = unit(np.array([faces[rows].sum(axis=0) for rows in groups]))
    rows = np.concatenate(groups)
    owners = np.repeat(np.arange(len(groups)), [*map(len, groups)])
    step = max(1, BLOCK_CELLS // len(groups))
    for start in range(0, len(rows), step):
        check()
        own, block = owners[start : start + step], rows[start : start + step]
        alike = faces[block] @ templates[: own[-1]].T >= limits.suspect
        found[block] = (alike & (np.arange(own[-1]) < own[:, None])).any(axis=1)
    return found


def link(
    faces: np.ndarray, photos: np.ndarray, least: float, check: Check = _go_on
) -> list[list[int]]:
    """Joins groups while some two have a mean similarity of `least`, and share no photo."""
    paired = _have_a_match(faces, least, check)
    rows = np.flatnonzero(paired)
    groups = [rows[members].tolist() for members in _chain(faces[rows], photos[rows], least, check)]
    return groups + [[row] for row in np.flatnonzero(~paired).tolist()]


def _have_a_match(faces: np.ndarray, least: float, check: Check) -> np.ndarray:
    found, step = np.zeros(len(faces), bool), max(1, BLOCK_CELLS // max(1, len(faces)))
    for start in range(0, len(faces), step):
        check()
        matches = (faces[start : start + step] @ faces.T >= least).sum(axis=1)
        found[start : start + step] = matches > 1  # one is itself
    return found


def _chain(faces: np.ndarray, photos: np.ndarray, least: float, check: Check) -> list[list[int]]:
    """The nearest-neighbour chain: it follows nearest groups until two are each other's.

    The mean similarity between two groups is the dot product of their means.
    """
    means, open_groups = faces.copy(), np.ones(len(faces), bool)
    members = {row: [row] for row in range(len(faces))}
    owners = np.arange(len(faces))
    shown_in: dict[int, list[int]] = {}
    for row, photo in enumerate(photos.tolist()):
        shown_in.setdefault(photo, []).append(row)
    same_photo = {row: shown_in[photo] for row, photo in enumerate(photos.tolist())}
    chain: list[int] = []
    while open_groups.any():
        check()
        chain = chain or [int(open_groups.argmax())]
        last = chain[-1]
        similarities = np.where(open_groups, means @ means[last], -np.inf)
        similarities[owners[same_photo[last]]] = -np.inf  # which includes itself
        nearest = int(similarities.argmax())
        if similarities[nearest] < least:  # and no merger of others can bring one closer
            open_groups[chain.pop()] = False
        elif nearest not in chain:
            chain.append(nearest)
        else:  # the one before it; or, by rounding, an earlier one that is just as near
            del chain[chain.index(nearest) :]
            members[nearest] += members.pop(last)
            same_photo[nearest] = same_photo[nearest] + same_photo.pop(last)
            owners[members[nearest]], open_groups[last] = nearest, False
            means[nearest] = faces[members[nearest]].mean(axis=0)
    return list(members.values())
