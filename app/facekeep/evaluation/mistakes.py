"""Plants doubles and wrong labels in a gallery, and sees what review finds and what they cost."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from facekeep.evaluation.offline import OfflineGallery
from facekeep.evaluation.rows import Rows
from facekeep.evaluation.samples import Samples, progress
from facekeep.matching import scores
from facekeep.matching.decision import Rule
from facekeep.matching.index import Index
from facekeep.matching.review import Doubt, Kind, Reviewer
from facekeep.matching.stranger_rate import DEFAULT_STRANGER_RATE
from facekeep.vision.model import EmbeddingModel

SECOND_NAME = 10**9  # added to a person's number
PLANTED_SHARE = 0.1

Held = dict[int, np.ndarray]  # each name's rows of the samples


@dataclass(frozen=True)
class Planting:
    samples: Samples
    model: EmbeddingModel
    people: int
    repeats: int
    seed: int

    def review(self) -> Rows:
        cases = {
            **{
                f"two names, {a} + {b} photos": self._doubles(a, b)
                for a, b in ((1, 1), (3, 1), (3, 3))
            },
            "a wrong label, of someone enrolled": self._wrong_labels(enrolled=True),
            "a wrong label, of someone else": self._wrong_labels(enrolled=False),
        }
        outcomes = {case: list(found) for case, found in progress(cases.items(), "review")}
        return [
            {"people": self.people, "planted": case, "cases": len(found), "found": np.mean(found)}
            for case, found in outcomes.items()
            if found
        ]

    def false_findings(self) -> Rows:
        rows = []
        for photos in (1, 3):
            galleries = [self._held(photos, pool) for pool in self._pools(photos)]
            found = [
                {(d.kind, frozenset([d.person, d.other])) for d in self._doubts(held)}
                for held in galleries
            ]
            rate = 1000 * sum(map(len, found)) / sum(map(len, galleries))
            rows.append({"people": self.people, "photos": photos, "per_thousand": rate})
        return rows

    def cost_to_others(self) -> Rows:
        """The right names of those who have one name, as more of the rest get a second."""
        rows = []
        for photos in (1, 3):
            pools = [dict(list(pool.items())[: self.people]) for pool in self._pools(2 * photos)]
            row: dict[str, Any] = {"people": self.people, "photos": photos}
            for share in (0, 0.1, 0.25):
                right = [self._right(pool, photos, round(share * self.people)) for pool in pools]
                row[f"right_with_{share:.0%}_doubled"] = np.concatenate(right).mean()
            rows.append(row)
        return rows

    def _right(self, pool: Held, photos: int, doubled: int) -> np.ndarray:
        samples, held = self.samples, self._held(photos, pool)
        for person in list(_richer(pool, photos))[:doubled]:
            held[person + SECOND_NAME] = pool[person][photos : 2 * photos]
        rows = np.concatenate(list(held.values()))
        owners = np.repeat(list(held), [len(own) for own in held.values()])
        gallery = OfflineGallery(
            samples.vectors[rows], owners, samples.flawed[rows], self.model.limits
        )
        curve = gallery.calibrate(self.model.prior)["identify"]
        rule = Rule.calibrated(curve, DEFAULT_STRANGER_RATE, self.model.limits)
        spared = list(pool.values())[round(0.25 * self.people) :]
        probes = np.concatenate([own[photos : photos + 3] for own in spared])
        names = gallery.ask(samples, probes).named(rule)
        return names == samples.people[probes]

    def _doubles(self, first: int, second: int) -> Iterator[bool]:
        for pool in self._pools(first + second):
            held, planted = self._held(first, pool), self._victims(pool, first + second)
            for person in planted:
                held[person + SECOND_NAME] = pool[person][first : first + second]
            merges = {
                frozenset([d.person, d.other])
                for d in self._doubts(held)
                if d.kind is Kind.DUPLICATE
            }
            yield from (frozenset([p, p + SECOND_NAME]) in merges for p in planted)

    def _wrong_labels(self, *, enrolled: bool) -> Iterator[bool]:
        for pool in self._pools(4):
            held, owners = self._held(3, pool), self._victims(pool, 4)
            hosts = list(held)[len(owners) : 2 * len(owners)]
            for owner, host in zip(owners, hosts, strict=True):
                held[host] = np.r_[held[host], pool[owner][3]]
                if not enrolled:
                    del held[owner]
            doubts = [doubt for doubt in self._doubts(held) if doubt.kind is not Kind.DUPLICATE]
            listed = {(doubt.person, row) for doubt in doubts for row in doubt.rows}
            yield from ((host, len(held[host]) - 1) in listed for host in hosts)

    def _pools(self, photos: int) -> Iterator[Held]:
        """Everyone's good faces, shuffled; first the people who have so many."""
        samples = self.samples
        for draw in range(self.repeats):
            random = np.random.default_rng([self.seed, photos, draw])
            good = [random.permutation(own[~samples.flawed[own]]) for own in samples.photos_of]
            order = sorted(random.permutation(len(good)), key=lambda p: len(good[p]) < photos)
            yield {int(person): good[person] for person in order if len(good[person])}

    def _held(self, photos: int, pool: Held) -> Held:
        return {person: own[:photos] for person, own in list(pool.items())[: self.people]}

    def _victims(self, pool: Held, photos: int) -> list[int]:
        return list(_richer(pool, photos - 1))[: max(1, round(PLANTED_SHARE * self.people))]

    def _doubts(self, held: Held) -> list[Doubt]:
        faces = {person: self.samples.vectors[rows] for person, rows in held.items()}
        templates = np.array([scores.template(own) for own in faces.values()])
        index = Index(np.array(list(faces)), self.model.limits.comparable(templates))
        return Reviewer(index, self.model.prior, self.model.limits, faces).doubts()


def _richer(pool: Held, photos: int) -> Held:
    return {person: own for person, own in pool.items() if len(own) > photos}
