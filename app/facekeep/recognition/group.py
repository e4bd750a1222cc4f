"""Which of these photos show the same people?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facekeep.errors import BadImageError, TooLargeError, TooManyFacesError
from facekeep.matching import grouping
from facekeep.recognition.backends.interface import Match
from facekeep.recognition.batches import Batch, by_person
from facekeep.vision import pooling
from facekeep.vision.frames import FrameAnalyser
from facekeep.vision.observations import Observation

MAX_PHOTOS, MAX_FACES = 5000, 50_000  # in one request, and in all its parts


@dataclass(frozen=True)
class Unread:
    image: int
    code: str
    reason: str


@dataclass(frozen=True)
class Part:
    """What was seen in some photos, which it numbers from 0."""

    photos: int
    observations: list[Observation]
    skipped: list[Unread]

    @classmethod
    def joined(cls, parts: Sequence["Part"]) -> "Part":
        whole, before = cls(sum(part.photos for part in parts), [], []), 0
        for part in parts:
            whole.observations.extend(
                replace(one, image=before + one.image) for one in part.observations
            )
            whole.skipped.extend(replace(one, image=before + one.image) for one in part.skipped)
            before += part.photos
        return whole

    def without_crops(self) -> "Part":
        return replace(
            self,
            observations=[replace(observation, crop=None) for observation in self.observations],
        )


@dataclass(frozen=True)
class Group:
    match: Match
    rows: list[int]  # of the observations, best first
    doubtful: frozenset[int] = frozenset()  # those of its rows that are also like a larger group


def analyse_one(analyser: FrameAnalyser, file: bytes) -> Part:
    """A bad file costs only itself."""
    try:
        return Part(1, analyser.observe(file, 0, 0), [])
    except (BadImageError, TooLargeError, TooManyFacesError) as error:
        return Part(1, [], [Unread(0, error.code, str(error))])


def analyse(batch: Batch, files: Sequence[bytes]) -> Part:
    if len(files) > MAX_PHOTOS:
        raise TooLargeError(f"There are over {MAX_PHOTOS:,} photos. Send them in parts.")
    parts, faces = [], 0
    for part in batch.each(lambda file: analyse_one(batch.analyser, file), files):
        parts.append(part)
        check_count(faces := faces + len(part.observations))
    return Part.joined(parts)


def check_count(faces: int) -> None:
    if faces > MAX_FACES:
        raise TooManyFacesError(f"The photos show over {MAX_FACES:,} faces. Group fewer at once.")


def sort(batch: Batch, seen: Sequence[Observation]) -> list[Group]:
    """Those who are in most photos come first."""
    if not seen:
        return []
    photos = np.array([one.image for one in seen])
    flawed = np.array([bool(one.flaws) for one in seen])
    faces = np.array([one.embedding for one in seen])
    groups = grouping.group(faces, photos, flawed, batch.limits, batch.workload.check)
    groups = [part for rows in groups for part in _by_liveness(rows, seen)]
    probes = [pooling.probe(pooling.best(seen[row] for row in rows)) for rows in groups]
    gallery, backend = batch.identifier.prepared()  # anew, after so long

    def together(one: int, other: int) -> bool:
        return not set(photos[groups[one]]).isdisjoint(photos[groups[other]])

    judged = batch.identifier.judge(gallery, backend, probes, together, batch.workload.check)
    matches = batch.identifier.redacted(gallery, judged, probes)

    def person(own: list[int]) -> Group:
        rows = (row for place in own for row in groups[place])
        return Group(matches[own[0]], sorted(rows, key=lambda row: pooling.rank(seen[row])))

    people = sorted(map(person, by_person(matches)), key=lambda group: -len(group.rows))
    rows = [one.rows for one in people]
    alike = grouping.like_a_larger_group(faces, rows, batch.limits, batch.workload.check)
    return [replace(one, doubtful=frozenset(r for r in one.rows if alike[r])) for one in people]


def _by_liveness(rows: Sequence[int], seen: Sequence[Observation]) -> list[list[int]]:
    """So that a live face lends no name to a picture of it."""
    parts: dict[bool | None, list[int]] = {}
    for row in rows:
        liveness = seen[row].liveness
        parts.setdefault(liveness.live if liveness else None, []).append(row)
    return list(parts.values())
