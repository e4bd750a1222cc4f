"""Faces as cameras see them: simulated poor probes, against people enrolled from clean photos."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from facekeep.errors import FacekeepError, InvalidInputError
from facekeep.evaluation.degradations import CONDITIONS, Condition, Source
from facekeep.evaluation.offline import NOBODY
from facekeep.evaluation.samples import Described, Samples, progress
from facekeep.imports.sources.entries import Entry
from facekeep.names import name_key
from facekeep.vision.decoding import decode
from facekeep.vision.observations import Observation
from facekeep.vision.pipeline import Pipeline

PEOPLE, PHOTOS, PROBES = 40, 3, 2
POOLS = 5  # galleries' worth of people, among whom each gallery is drawn
STRANGERS = 400
FORCED = 30  # poor faces, each enrolled as one more person

# (enrolled, probes) → each probe's person, or NOBODY
Namer = Callable[[Samples, Samples], np.ndarray]


@dataclass(frozen=True)
class Cameras:
    pipeline: Pipeline
    name: Namer
    threads: int

    def run(self, entries: Sequence[Entry], repeats: int, seed: int) -> list[dict[str, Any]]:
        random, own = np.random.default_rng(seed), _by_person(entries)
        own = [own[at] for at in random.permutation(len(own))]
        rich = [photos for photos in own if len(photos) >= PHOTOS + PROBES]
        known = rich[: min(POOLS * PEOPLE, len(own) // 2)]
        if not known:
            raise InvalidInputError(f"This needs people with {PHOTOS + PROBES} photos or more.")
        outside = [photos for photos in own if not any(photos is one for one in known)]
        clean = self._enrolments(known)
        asked = [p[PHOTOS : PHOTOS + PROBES] for p in known] + [p[:1] for p in outside[:STRANGERS]]
        with ThreadPoolExecutor(self.threads) as pool:
            sources = list(pool.map(self._source, [entry for p in asked for entry in p]))
        people = np.repeat(np.arange(len(asked)), [len(photos) for photos in asked])
        rows = []
        for label, condition in progress(CONDITIONS.items(), "cameras"):
            poor = self._samples(self._shoot(condition, sources, seed), people)
            outcomes = [self._trial(clean, poor, random) for _ in range(repeats)]
            right, named, beside_poor = np.mean(outcomes, axis=0)
            row = {"condition": label, "found": poor.found.mean(), "right": right}
            rows.append(row | {"strangers_named": named, "with_poor_faces_enrolled": beside_poor})
        return rows

    def _trial(self, clean: Samples, poor: Samples, random: np.random.Generator) -> list[float]:
        chosen = random.permutation(len(clean.photos_of))[:PEOPLE]
        enrolled = clean.subset(np.isin(clean.people, chosen) & clean.found)
        others = random.permutation(np.flatnonzero(poor.people >= len(clean.photos_of)))
        forced, strangers = np.split(others, [min(FORCED, len(others) // 2)])
        probes = poor.subset(np.isin(poor.people, chosen))
        degraded = enrolled.joined(poor.subset(forced[poor.found[forced]]))
        return [
            (self.name(enrolled, probes) == probes.people).mean(),
            (self.name(enrolled, poor.subset(strangers)) != NOBODY).mean(),
            (self.name(degraded, poor.subset(strangers)) != NOBODY).mean(),
        ]

    def _shoot(
        self, condition: Condition, sources: Sequence[Source | None], seed: int
    ) -> list[Observation | None]:
        usable = [at for at, source in enumerate(sources) if source]

        def shot_of(start: int) -> dict[int, Observation]:
            rows = usable[start : start + condition.faces]
            group = [source for source in (sources[at] for at in rows) if source]
            shot, found = condition.shoot(group, np.random.default_rng([seed, start])), {}
            for seen in reversed(self.pipeline.observe(shot.jpeg)):  # the largest stands
                distances = np.linalg.norm(shot.centres - [seen.face.x, seen.face.y], axis=1)
                if distances.min() < condition.face_size / 2:
                    found[rows[distances.argmin()]] = seen
            return found

        with ThreadPoolExecutor(self.threads) as pool:
            shots = pool.map(shot_of, range(0, len(usable), condition.faces))
            found = {at: seen for shot in shots for at, seen in shot.items()}
        return [found.get(at) for at in range(len(sources))]

    def _source(self, entry: Entry) -> Source | None:
        seen = _central(self.pipeline, entry)
        return (decode(entry.read()), seen.face) if seen else None

    def _enrolments(self, known: list[list[Entry]]) -> Samples:
        photos = [entry for own in known for entry in own[:PHOTOS]]
        with ThreadPoolExecutor(self.threads) as pool:
            seen = list(pool.map(lambda entry: _central(self.pipeline, entry), photos))
        return self._samples(seen, np.arange(len(photos)) // PHOTOS)

    def _samples(self, seen: Sequence[Observation | None], people: np.ndarray) -> Samples:
        blank = Described(np.zeros(self.pipeline.model.dimensions, np.float32), flawed=True)
        samples = Samples.of([], people, [Described.of(one) if one else blank for one in seen])
        return replace(samples, found=np.array([bool(one) for one in seen]))


def _central(pipeline: Pipeline, entry: Entry) -> Observation | None:
    try:
        return pipeline.observe_one(entry.read(), "center")
    except FacekeepError:
        return None


def _by_person(entries: Sequence[Entry]) -> list[list[Entry]]:
    own: dict[str, list[Entry]] = {}
    for entry in entries:
        own.setdefault(name_key(entry.person), []).append(entry)
    return list(own.values())
