"""Plays one scene on a simulated clock, through the code that the service runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID

import numpy as np

from facekeep.evaluation.actors import Actor
from facekeep.evaluation.scenes import Part
from facekeep.matching.decision import Outcome
from facekeep.matching.limits import Limits
from facekeep.video.containers import INTERVAL
from facekeep.video.stream import Matcher, Stream
from facekeep.video.visits import Visit, Visits
from facekeep.vision.faces import Box, Detection
from facekeep.vision.observations import Observation

GAP = 30  # seconds, as by default
SIZE = 90  # of a face, in pixels
WALK_SECONDS, SWAY = 3, 0.15  # the latter in face sizes
PHOTO_SECONDS = 4  # after which a long visit cuts to another photo of the person
HIDDEN_WITHIN = 0.7  # face sizes, of someone in front


@dataclass(eq=False)
class Player:
    """One person in one scene, and what came of them."""

    actor: Actor
    person: int | None  # their number in the gallery
    enrolled: int  # how many of their photos are kept for enrolment
    parts: list[Part] = field(default_factory=list)
    frames: int = 0  # in which their face was found
    frontal_frames: int = 0
    names: set[int] = field(default_factory=set)  # that they, or a visit with them in it, got
    events: list[tuple[Outcome, bool]] = field(default_factory=list)  # and whether a correction


def play(
    players: Sequence[Player], match: Matcher, limits: Limits, random: np.random.Generator
) -> None:
    """As a live stream of four frames a second, with one frame in each request."""
    stream, scripts = Stream.begin(endless=True), [_script(player, random) for player in players]
    seen: dict[UUID, list[Player]] = defaultdict(list)
    in_passing: dict[int, tuple[UUID, Player]] = {}  # by track: where it stays, unless it lasts
    events: list[tuple[Visit, Outcome, bool]] = []

    def emit(visits: Visits, now: float) -> None:
        events.extend((v, v.decision.outcome, bool(v.corrects)) for v in visits.emit(now))

    for step in range(1 + max((max(script, default=0) for script in scripts), default=0)):
        at, frame = step * INTERVAL, _frame(scripts, step)
        for observation in frame:
            players[observation.image].frames += 1
            players[observation.image].frontal_frames += scripts[observation.image][step][1]
        stream.see(at, frame, limits)
        answers, visits = stream.decide(at, match, limits), Visits(stream.visits, limits, GAP)
        placed = stream.place(answers, visits)
        for old, new in visits.merged.items():
            seen[new.id] += seen.pop(old, [])
        for track in (answer.track for answer in answers if answer.track.id in placed):
            visit, player = placed[track.id], players[track.last.image]
            in_passing.pop(track.id, None)
            if track.passing and visit.decision.person is not None and visit.start < track.first.at:
                in_passing[track.id] = visit.id, player
            else:
                seen[visit.id].append(player)
        emit(visits, at)
        stream.forget(GAP)
    emit(Visits(stream.visits, limits, GAP), np.inf)
    for visit_id, player in in_passing.values():
        seen[visit_id].append(player)
    for visit, outcome, correction in events:
        inside, person = seen[visit.id], visit.decision.person
        owner = next(
            (one for one in inside if person is not None and one.person == person), inside[0]
        )
        owner.events.append((outcome, correction))
        for one in inside if person is not None else ():
            one.names.add(person or 0)


def _frame(scripts: Sequence[dict[int, tuple[Observation, bool]]], step: int) -> list[Observation]:
    """Earlier players are in front. An observation's `image` says whose it is."""
    frame: list[Observation] = []
    for number, script in enumerate(scripts):
        if step in script:
            observation = replace(script[step][0], image=number, at=step * INTERVAL)
            if all(observation.box.distance(other.box) > HIDDEN_WITHIN for other in frame):
                frame.append(observation)
    return frame


def _script(player: Player, random: np.random.Generator) -> dict[int, tuple[Observation, bool]]:
    """By step: their face, and whether they face the camera."""
    return {step: face for part in player.parts for step, face in _steps(player, part, random)}


def _steps(
    player: Player, part: Part, random: np.random.Generator
) -> Iterator[tuple[int, tuple[Observation, bool]]]:
    steps, first_photo, phase = round(part.seconds / INTERVAL), random.integers(12), random.random()
    still = part.kind == "picture"
    for step in range(steps + 1):
        seconds = step * INTERVAL
        pose = part.poses[min(len(part.poses) - 1, step * len(part.poses) // steps)]
        # A portrait is the very photo that was enrolled, which is the hardest case.
        takes = player.actor.takes(pose, 0 if still else player.enrolled)
        cuts = 0 if still else first_photo + int(seconds / (PHOTO_SECONDS + INTERVAL))
        frames = player.actor.frames(takes[cuts % len(takes)], pose == "blurred")
        if observation := frames[0 if still else random.integers(len(frames))]:
            along = min(1, seconds / min(part.seconds, WALK_SECONDS))
            x = np.interp(along, (0, 1), part.path) + (not still) * SWAY * np.sin(
                2 * seconds + 7 * phase
            )
            box = Box(round(x * SIZE), SIZE, SIZE, SIZE)
            yield (
                round(part.start / INTERVAL) + step,
                (replace(observation, face=Detection.upright(box)), pose == "frontal"),
            )
