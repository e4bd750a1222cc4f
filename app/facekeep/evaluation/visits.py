"""The error rates of whole visits, staged from still photos."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import numpy as np

from facekeep.evaluation.actors import Actor
from facekeep.evaluation.offline import OfflineGallery
from facekeep.evaluation.rows import Rows
from facekeep.evaluation.samples import progress
from facekeep.evaluation.scenes import SCENES, Role, Scene
from facekeep.evaluation.staging import Player, play
from facekeep.matching.decision import Outcome, Probe, Rule, Verdict, decide
from facekeep.video.stream import Matcher
from facekeep.vision.model import EmbeddingModel

PHOTOS = 3
PLAYS = 10  # of a scene in each gallery, times its weight
MOST_MEMBERS, MOST_STRANGERS = 200, 400  # who are staged; it bounds the inference
KNOWN_STRANGERS = 2
A_SECOND = 4  # frames


def _first_events(player: Player) -> int:
    return sum(not correction for _, correction in player.events)


def _raised_unknown(player: Player) -> bool:
    return any(outcome is Outcome.UNKNOWN for outcome, _ in player.events)


def _is_member(player: Player) -> bool:
    return player.person is not None


def _faces_us(player: Player) -> bool:
    return player.frontal_frames >= A_SECOND


Test = Callable[[Player], bool]
# Whom each rate is about, and what it counts among them.
RATES: dict[str, tuple[Test, Test]] = {
    "strangers_named": (lambda p: not _is_member(p), lambda p: bool(p.names)),
    "members_misnamed": (_is_member, lambda p: bool(p.names - {p.person})),
    "members_unknown": (_is_member, _raised_unknown),
    "facing_members_named": (
        lambda p: _is_member(p) and _faces_us(p),
        lambda p: p.person in p.names,
    ),
    "facing_strangers_unknown": (lambda p: not _is_member(p) and _faces_us(p), _raised_unknown),
    "one_event": (lambda p: True, lambda p: _first_events(p) == 1),
    "no_event": (lambda p: p.frames >= A_SECOND, lambda p: not p.events),
}


@dataclass(frozen=True)
class Trial:
    actors: Sequence[Actor]
    others: Sequence[Actor]  # who only fill galleries
    families: Sequence[tuple[Actor, Actor]]  # a parent and their child
    model: EmbeddingModel
    rate: float

    def run(self, sizes: Sequence[int], repeats: int, seed: int) -> dict[str, Rows]:
        totals: Rows = []
        by_scene: Rows = []
        for size in sizes:
            played: dict[str, list[Player]] = defaultdict(list)
            for repeat in progress(range(repeats), f"visits, {size} people"):
                random = np.random.default_rng([seed, size, repeat])
                for scene, players in self._gallery(size, random):
                    played[scene.name] += players
            if played:
                totals.append(
                    {"people": size} | _rates([p for own in played.values() for p in own])
                )
                by_scene += [
                    {"people": size, "scene": n} | _rates(own) for n, own in played.items()
                ]
        return {"visits by scene": by_scene, "visits": totals}

    def _gallery(
        self, size: int, random: np.random.Generator
    ) -> Iterator[tuple[Scene, list[Player]]]:
        """Draws one gallery, and plays each scene that the photos allow."""
        if not (cast := self._cast(size, random)):
            return
        members = [*cast["member"], *cast["parent"], *cast["relative"], *cast["filling"]]
        numbers = {id(actor): number for number, actor in enumerate(members)}
        match = self._matcher(members, cast["known stranger"])
        for scene in SCENES:
            for _ in range(max(1, round(PLAYS * scene.weight))):
                if players := _players(scene, cast, numbers, random):
                    play(players, match, self.model.limits, random)
                    yield scene, players

    def _cast(self, size: int, random: np.random.Generator) -> dict[str, list[Actor]] | None:
        def drawn(actors: Sequence[Actor], count: int) -> list[Actor]:
            shuffled = (actors[at] for at in random.permutation(len(actors)))
            return list(islice((a for a in shuffled if a.enrolment(PHOTOS)), count))

        cast: dict[str, list[Actor]] = defaultdict(list)
        shuffled = (self.families[at] for at in random.permutation(len(self.families)))
        usable = (pair for pair in shuffled if all(one.enrolment(PHOTOS) for one in pair))
        for number, (parent, child) in enumerate(islice(usable, 2 * min(size // 3, PLAYS))):
            cast["parent"].append(parent)
            cast["unenrolled relative" if number % 2 else "relative"].append(child)
        related = {id(one) for pair in self.families for one in pair}
        rest = [actor for actor in self.actors if id(actor) not in related]
        rich = [actor for actor in rest if _has_photos_to_spare(actor)][:MOST_MEMBERS]
        places = size - len(cast["parent"]) - len(cast["relative"])
        cast["member"] = drawn(rich, min(places, 2 * len(rich) // 3))
        spare = [a for a in self.others if len(a.photos["frontal"]) >= PHOTOS][: 2 * size]
        cast["filling"] = drawn(spare, places - len(cast["member"]))
        if len(cast["member"]) + len(cast["filling"]) < places:
            return None
        # Those with several photos first, since a long visit then has several chances.
        outside = sorted(rest, key=lambda actor: not _has_photos_to_spare(actor))[:MOST_STRANGERS]
        outside = [actor for actor in outside if not any(actor is one for one in cast["member"])]
        cast["known stranger"] = drawn(outside, min(KNOWN_STRANGERS, len(outside) // 4))
        cast["stranger"] = [a for a in outside if not any(a is k for k in cast["known stranger"])]
        return cast

    def _matcher(self, members: Sequence[Actor], strangers: Sequence[Actor]) -> Matcher:
        faces = [(n, one) for n, actor in enumerate(members) for one in actor.enrolment(PHOTOS)]
        embeddings = np.array([one.embedding for _, one in faces])
        gallery = OfflineGallery(
            embeddings,
            np.array([n for n, _ in faces]),
            np.zeros(len(faces), bool),
            self.model.limits,
        )
        known = [one.embedding for actor in strangers for one in actor.enrolment(PHOTOS)]
        curve = gallery.calibrate(self.model.prior)["identify"]

        @cache
        def rule(tries: int) -> Rule:
            return Rule.calibrated(curve, self.rate / tries, self.model.limits)

        def match(probes: list[Probe]) -> list[tuple[Verdict, int | None]]:
            vectors = np.array([probe.embedding for probe in probes])
            flawed, quality = (
                np.array([p.flawed for p in probes]),
                np.array([p.quality for p in probes]),
            )
            answers, found = gallery.by_template(vectors, flawed, quality), []
            for probe, evidence in zip(probes, answers.evidence, strict=True):
                stranger = max(
                    (self.model.limits.similarity(face, probe.embedding) for face in known),
                    default=-np.inf,
                )
                found.append(
                    decide(
                        replace(evidence, stranger=stranger, partial=probe.partial),
                        rule(probe.tries),
                    )
                )
            return list(zip(found, answers.people.tolist(), strict=True))

        return match


def _has_photos_to_spare(actor: Actor) -> bool:
    photos = actor.photos
    return len(photos["frontal"]) > PHOTOS or bool(photos["profile"] or photos["masked"])


def _players(
    scene: Scene, cast: dict[str, list[Actor]], numbers: dict[int, int], random: np.random.Generator
) -> list[Player] | None:
    """None if nobody has the photos that the scene needs."""
    roles = {part.role for part in scene.parts}
    child: Role = "relative" if "relative" in roles else "unenrolled relative"
    family = random.integers(len(cast[child]) or 1)
    order = {role: random.permutation(len(cast[role])).tolist() for role in sorted(roles)}
    if child in roles and cast[child]:  # parents alternate between the two kinds of child
        order |= {child: [family], "parent": [2 * family + (child != "relative")]}
    actors: dict[tuple[Role, int], Actor] = {}
    players: dict[tuple[Role, int, str], Player] = {}
    for part in scene.parts:
        kept = 0 if part.role == "stranger" else PHOTOS
        free = (cast[part.role][at] for at in order[part.role])
        able = (a for a in free if all(a.takes(pose, kept) for pose in part.poses))
        unused = (a for a in able if not any(a is used for used in actors.values()))
        if not (actor := actors.get((part.role, part.who)) or next(unused, None)):
            return None
        actors[part.role, part.who] = actor
        new = Player(actor, numbers.get(id(actor)), kept)
        players.setdefault((part.role, part.who, part.kind), new).parts.append(part)
    return list(players.values())


def _rates(players: Sequence[Player]) -> dict[str, float | int | None]:
    """Over those whose face was found at all. Pictures and screens count apart."""
    visitors = [p for p in players if p.parts[0].kind == "visitor" and p.frames]
    row: dict[str, float | int | None] = {"visits": len(visitors)}
    for name, (about, counted) in RATES.items():
        concerned = [counted(player) for player in visitors if about(player)]
        row[name] = float(np.mean(concerned)) if concerned else None
    background = [bool(p.events) for p in players if p.parts[0].kind != "visitor"]
    return row | {"background_told": float(np.mean(background)) if background else None}
