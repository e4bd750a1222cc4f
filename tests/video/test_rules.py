"""The rules from frames to events, on seeded scenes of made-up embeddings."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
import pytest

from facekeep.matching.arrays import unit
from facekeep.matching.decision import Evidence, Outcome, Policy, Rule, decide
from facekeep.matching.limits import Limits
from facekeep.video.stream import Stream
from facekeep.video.visits import Visits
from facekeep.vision.faces import Box, Detection
from facekeep.vision.observations import Observation
from facekeep.vision.quality import Flaw

LIMITS = Limits(0.45, 0.03, 0.5, 0.5, 0.45, 0.25, 0.6, 0.4)
GAP, STEP, MEMBERS, EVERYONE = 30, 0.25, 3, 7
seeded = pytest.mark.parametrize("seed", range(25))


@dataclass
class World:
    """People 0 to 2 are enrolled. 0 and 1 are as alike as relatives, and so are 2 and 3."""

    random: np.random.Generator
    stream: Stream = field(default_factory=lambda: Stream.begin(endless=True))
    at: float = 0
    answers: list = field(default_factory=list)  # with who it really was, and the visit
    events: list = field(default_factory=list)
    questions: list = field(default_factory=list)

    def __post_init__(self):
        self.faces = [self.noise() for _ in range(EVERYONE)]
        for relative in (1, 3):
            self.faces[relative] = unit(0.4 * self.faces[relative - 1] + self.faces[relative])
        self.show()

    def noise(self):
        return unit(self.random.normal(size=256))

    def observation(self, who, x, poor=False, spread=0.3):
        embedding = unit(self.faces[who] + (2.5 if poor else spread) * self.noise())
        flaws, clarity = (Flaw.BLURRED,) * poor, self.random.random()
        return Observation(_face(x), flaws, embedding, clarity=clarity, image=who, at=self.at)

    def match(self, probes):
        self.questions += probes
        for probe in probes:
            similarities = np.array(self.faces[:MEMBERS]) @ probe.embedding
            best = float(similarities.max())
            evidence = Evidence(best, probe.flawed, similarity=best, to_good_faces=best)
            rule = Rule(Policy.CALIBRATED, 0.6, near_miss=0.5, limits=LIMITS)
            yield decide(evidence, rule), int(similarities.argmax())

    def show(self, *observations):
        stream = self.stream
        stream.see(self.at, observations, LIMITS)
        answers = stream.decide(self.at, lambda probes: [*self.match(probes)], LIMITS)
        placed = stream.place(answers, visits := Visits(stream.visits, LIMITS, GAP))
        shown = filter(stream.is_shown, answers)
        self.answers += [(a, a.track.last.image, placed.get(a.track.id)) for a in shown]
        self.events += [(v.id, v.decision, v.corrects) for v in visits.emit(self.at)]
        stream.forget(GAP)
        self.at += STEP

    def wait(self, seconds):
        self.at += seconds
        self.show()

    def crowd(self):
        """People come one or two at a time, to the same place, after any pause."""
        for _ in range(8):
            people = self.random.choice(EVERYONE, self.random.integers(1, 3), replace=False)
            poor = self.random.random(len(people)) < 0.3
            for step in range(self.random.integers(1, 8)):
                places = enumerate(zip(people.tolist(), poor.tolist(), strict=True))
                self.show(*(self.observation(w, 400 * n + 30 * step, p) for n, (w, p) in places))
            self.wait(self.random.choice([0, 2, 5, 20, 40]))
        self.wait(60)
        return self


def _face(x):
    return Detection.upright(Box(round(x), 0, 100, 100))


def world(seed):
    return World(np.random.default_rng(seed))


@seeded
def test_a_name_belongs_to_the_frames_that_earned_it(seed):
    for answer, who, _ in world(seed).crowd().answers:
        assert answer.decision.person in (None, who)
        assert answer.verdict.named or who >= MEMBERS or answer.probe.flawed


@seeded
def test_joining_never_changes_a_decision(seed):
    for answer, _, visit in world(seed).crowd().answers:
        assert answer.decision.unclear or visit.decision.finding == answer.decision.finding


@seeded
def test_nobodys_visit_is_removed_because_of_someone_else(seed):
    scene, pause = world(seed), np.random.default_rng(seed).choice([0, 1, 5, 20])
    for who, poor in ((4 + seed % 3, seed % 2 == 0), (seed % MEMBERS, False)):
        for step in range(5):
            scene.show(scene.observation(who, 20 * step, poor))
        scene.wait(pause)
    scene.wait(60)
    people = [decision.person for _, decision, corrects in scene.events if not corrects]
    assert {*people} == {None, seed % MEMBERS}


@seeded
def test_a_poor_view_is_never_unknown(seed):
    for answer, who, _ in world(seed).crowd().answers:
        if answer.decision.outcome is Outcome.UNKNOWN:
            assert who >= MEMBERS
            assert not answer.probe.flawed


@pytest.mark.parametrize("seed", range(5))
def test_a_strangers_chances_add_up_to_one_however_often_they_come_and_go(seed):
    scene = world(seed)
    for _ in range(12):
        for step in range(scene.random.integers(1, 20)):
            scene.show(scene.observation(5, 10 * step, spread=0.55))
        scene.wait(scene.random.choice([0, 3, 20]))
    asked = {probe.embedding.tobytes(): probe.tries for probe in scene.questions}
    assert len(asked) > 10
    assert sum(1 / tries for tries in asked.values()) <= 1


@seeded
def test_every_visit_is_told_of_and_a_later_event_corrects_the_one_before(seed):
    scene, by_visit = world(seed), defaultdict(list)
    for step in range(80):  # for longer than any hold, and then in clear view
        scene.show(
            scene.observation(seed % EVERYONE, step, spread=0.1)
            if step > 70
            else _poorly(scene, seed, step)
        )
    for id, decision, corrects in scene.crowd().events:
        assert corrects == (by_visit[id] or [None])[-1] != decision.outcome
        by_visit[id].append(decision.outcome)
    assert any(len(outcomes) > 1 for outcomes in by_visit.values())
    for answer, _, visit in scene.answers:
        assert answer.decision.unclear or by_visit[visit.id][-1] is answer.decision.outcome


@seeded
def test_a_relative_who_takes_a_members_place_and_stays_gets_an_event(seed):
    scene = world(seed)
    for step in range(14):
        scene.show(scene.observation(2 if step < 4 else 3, 10 * min(step, 3), spread=0.1))
    scene.wait(60)
    assert [decision.person for _, decision, _ in scene.events] == [2, None]


def _poorly(scene, seed, step):
    """One poor view, held steadily."""
    steady = unit(0.5 * scene.faces[seed % EVERYONE] + unit(np.ones(256)))
    return Observation(
        _face(step), (Flaw.BLURRED,), steady, clarity=0.1, image=seed % EVERYONE, at=scene.at
    )


@seeded
def test_a_picture_is_no_visitor_but_whoever_walks_in_and_stands_still_is(seed):
    scene, who = world(seed), seed % MEMBERS
    scene.stream = Stream.begin(endless=True)

    def portrait():
        return scene.observation(who, 900 + scene.random.integers(3), spread=0.01)

    for _ in range(scene.random.integers(1, 20)):
        scene.show(portrait())
    for step in range(40):
        scene.show(portrait(), scene.observation(who, 30 * min(step, 6)))
    assert [decision.person for _, decision, _ in scene.events] == [who]
    answer, _, visit = scene.answers[-1]
    assert (answer.track.last.box.x, answer.decision.person) == (180, who)
    assert visit.end == scene.at - STEP
