"""Which of these photos show the same people?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from facekeep.backends.interface import Match
from facekeep.errors import BadImageError, TooLargeError, TooManyFacesError
from facekeep.matching import grouping
from facekeep.vision import looks
from facekeep.vision.looks import Look, Looker
from facekeep.workflows.crowds import Crowd, by_person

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
    looks: list[Look]
    skipped: list[Unread]

    @classmethod
    def joined(cls, parts: Sequence["Part"]) -> "Part":
        whole, before = cls(sum(part.photos for part in parts), [], []), 0
        for part in parts:
            whole.looks.extend(replace(one, image=before + one.image) for one in part.looks)
            whole.skipped.extend(replace(one, image=before + one.image) for one in part.skipped)
            before += part.photos
        return whole

    def without_crops(self) -> "Part":
        return replace(self, looks=[replace(look, crop=None) for look in self.looks])


@dataclass(frozen=True)
class Group:
    match: Match
    rows: list[int]  # of the looks, best first


def look(looker: Looker, file: bytes) -> Part:
    """A bad file costs only itself."""
    try:
        return Part(1, looker.at(file, 0, 0), [])
    except (BadImageError, TooLargeError, TooManyFacesError) as error:
        return Part(1, [], [Unread(0, error.code, str(error))])


def survey(crowd: Crowd, files: Sequence[bytes]) -> Part:
    if len(files) > MAX_PHOTOS:
        raise TooLargeError(f"There are over {MAX_PHOTOS:,} photos. Send them in parts.")
    parts, faces = [], 0
    for part in crowd.each(lambda file: look(crowd.looker, file), files):
        parts.append(part)
        check_count(faces := faces + len(part.looks))
    return Part.joined(parts)


def check_count(faces: int) -> None:
    if faces > MAX_FACES:
        raise TooManyFacesError(f"The photos show over {MAX_FACES:,} faces. Group fewer at once.")


def sort(crowd: Crowd, seen: Sequence[Look]) -> list[Group]:
    """Those who are in most photos come first."""
    if not seen:
        return []
    photos = np.array([one.image for one in seen])
    flawed = np.array([bool(one.flaws) for one in seen])
    faces = np.array([one.embedding for one in seen])
    groups = grouping.group(faces, photos, flawed, crowd.limits, crowd.task.check)
    probes = [looks.probe(looks.best(seen[row] for row in rows)) for rows in groups]
    gallery, backend = crowd.identifier.prepared()  # anew, after so long

    def together(one: int, other: int) -> bool:
        return not set(photos[groups[one]]).isdisjoint(photos[groups[other]])

    judged = crowd.identifier.judge(gallery, backend, probes, together, crowd.task.check)
    matches = crowd.identifier.told(gallery, judged, probes)

    def person(own: list[int]) -> Group:
        rows = (row for place in own for row in groups[place])
        return Group(matches[own[0]], sorted(rows, key=lambda row: looks.rank(seen[row])))

    return sorted(map(person, by_person(matches)), key=lambda group: -len(group.rows))
