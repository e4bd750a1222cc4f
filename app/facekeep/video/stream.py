"""The one path from frames to visits, for a clip, a burst, a live stream and `evaluate` alike.

    see(frame) … → decide(match) → place(visits)

A stream repeats all three, and its caller holds the `Stream` in between.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self
from uuid import UUID, uuid4

import numpy as np

from facekeep.matching.decision import Probe, Reason, Verdict, one_face_a_name
from facekeep.matching.limits import Limits
from facekeep.video import error_budget
from facekeep.video.background import Background, has_moved
from facekeep.video.error_budget import Attempt
from facekeep.video.links import View
from facekeep.video.tracker import BREAK_SECONDS, Track, Tracker
from facekeep.video.visits import DecidedTrack, Decision, Visit, Visits
from facekeep.vision.observations import Observation

# What `decide` says of each probe, and the id of its best candidate.
Matcher = Callable[[list[Probe]], Sequence[tuple[Verdict, int | None]]]


@dataclass
class Progress:
    """How far one track has come."""

    attempt: Attempt
    decision: Decision | None = None
    lost_name: int | None = None  # the person whose name a moving face beside it has kept
    visit: UUID | None = None
    brought: Decision | None = None  # to that visit


@dataclass(frozen=True, eq=False)
class Answer:
    track: Track
    probe: Probe
    verdict: Verdict
    decision: Decision


@dataclass
class Stream:
    background: Background
    tracker: Tracker = field(default_factory=Tracker)
    progress: dict[int, Progress] = field(default_factory=dict)  # by track
    visits: list[Visit] = field(default_factory=list)  # that its tracks have been part of
    numbers: dict[UUID, int] = field(default_factory=dict)  # each visit's first track here
    now: float = 0
    id: UUID = field(default_factory=uuid4)

    @classmethod
    def begin(cls, *, endless: bool) -> Self:
        return cls(Background(endless))

    def see(self, at: float, frame: Sequence[Observation], limits: Limits) -> None:
        background, tracker, self.now = self.background, self.tracker, at
        present = tracker.see(background.without_pictures(frame, limits), limits)
        if pictures := background.note(present, tracker.tracks, limits):
            tracker.keep_only([track for track in tracker.tracks if track not in pictures])

    def decide(self, since: float, match: Matcher, limits: Limits) -> list[Answer]:
        """For the tracks that were still going at `since`, in the order of `match`'s probes."""
        every = self.tracker.tracks
        departed = self.background.departed(self.now, every, limits)
        tracks = [t for t in every if since - t.last.at <= BREAK_SECONDS or t in departed]
        if not tracks:
            return []
        probes = self._probes(tracks, limits)
        verdicts, people = zip(*match(probes), strict=True)
        answers = []
        for track, probe, verdict, person in zip(
            tracks, probes, self._one_face_a_name(tracks, verdicts, people), people, strict=True
        ):
            decision = self.progress[track.id].decision = Decision.of(verdict, person)
            answers.append(Answer(track, probe, verdict, decision))
        return answers

    def is_visitor(self, answer: Answer) -> bool:
        """In a stream, a face that has been there from the start must first move."""
        unmoved = self.background.endless and answer.track.id in self.background.unmoved
        return not unmoved and self.is_shown(answer)

    def is_shown(self, answer: Answer) -> bool:
        """A name outweighs doubts: that it is a face at all, and that it is no face on a screen."""
        on_screen = answer.track.id in self.background.on_screen
        return answer.verdict.named or (answer.track.credible and not on_screen)

    def place(self, answers: Sequence[Answer], visits: Visits) -> dict[int, Visit]:
        """Adds the visitors to `visits`. Gives their visits, by track."""
        visitors = [answer for answer in answers if self.is_visitor(answer)]
        ids = [answer.track.id for answer in visitors]
        placed = dict(zip(ids, visits.add([self._decided(a, ids) for a in visitors]), strict=True))
        for progress in self.progress.values():
            if progress.visit in visits.merged:
                progress.visit = visits.merged[progress.visit].id
        for answer in visitors:
            progress, visit = self.progress[answer.track.id], placed[answer.track.id]
            brought = progress.brought
            if not (progress.visit == visit.id and answer.decision.unclear and brought):
                brought = answer.decision
            progress.visit, progress.brought = visit.id, brought
            self.numbers.setdefault(visit.id, answer.track.id)
        self.visits = [visit for visit in visits.open if visit.id in self.numbers]
        return placed

    @property
    def pending(self) -> bool:
        """Whether more may be told soon, even if no face comes into view."""
        return bool(self.background.unmoved) or any(v.due is not None for v in self.visits)

    def forget(self, gap: float) -> None:
        """What has been over for a visit's `gap`, and the pixels, so that the state stays small."""
        recent = [t for t in self.tracker.tracks if self.now - t.last.at <= max(gap, BREAK_SECONDS)]
        self.tracker.keep_only(recent)
        for track in recent:
            best = track.best if self.now - track.last.at <= BREAK_SECONDS else track.best[:1]
            track.first, track.last = (
                replace(o, crop=None, picture=None, warp=None) for o in (track.first, track.last)
            )
            kept = int(track.id in self.background.unmoved)  # it may yet need a crop for its visit
            track.best = best[:kept] + [
                replace(observation, crop=None, picture=None) for observation in best[kept:]
            ]
        ids = {track.id for track in recent}
        self.background.forget(self.now, ids)
        self.progress = {id: progress for id, progress in self.progress.items() if id in ids}
        self.visits = [visit for visit in self.visits if self.now - visit.end <= gap]
        self.numbers = {visit.id: self.numbers[visit.id] for visit in self.visits}

    def _probes(self, tracks: list[Track], limits: Limits) -> list[Probe]:
        every = self.tracker.tracks
        embeddings = limits.comparable(np.array([track.embedding for track in every]))
        for track in tracks:
            progress = self.progress.get(track.id)
            if progress and progress.decision and progress.decision.person is not None:
                continue  # the frames that earned the name go on standing for it
            alike = (
                every[row]
                for row in np.flatnonzero(
                    embeddings @ limits.comparable(track.embedding) >= limits.alike
                )
            )
            pieces = [o.id for o in alike if o is not track and o.id not in track.co_occurring]
            if self.background.endless:
                last = progress.attempt if progress else None
                attempt = error_budget.next_attempt(track, last, self._failed_attempts(pieces))
            else:
                attempt = error_budget.only_attempt(track, 1 + len(pieces))
            self.progress.setdefault(track.id, Progress(attempt)).attempt = attempt
        probes = (self.progress[track.id].attempt.probe for track in tracks)
        return [  # a face that has just changed rules nobody out
            replace(probe, partial=True) if track.passing else probe
            for track, probe in zip(tracks, probes, strict=True)
        ]

    def _failed_attempts(self, tracks: Sequence[int]) -> list[error_budget.AttemptCounts]:
        """A track that has a name is no stranger's chance, or else that chance has been taken."""
        known = (self.progress[id] for id in tracks if id in self.progress)
        return [
            one.attempt.counts for one in known if not one.decision or one.decision.person is None
        ]

    def _one_face_a_name(
        self, tracks: list[Track], verdicts: Sequence[Verdict], people: Sequence[int | None]
    ) -> list[Verdict]:
        """First a face that moves, then one that came into view, and last a possible picture."""

        def together(one: int, other: int) -> bool:
            return tracks[other].id in tracks[one].co_occurring

        ranks = [2 if has_moved(t) else t.id not in self.background.unmoved for t in tracks]
        result = one_face_a_name(verdicts, people, together, ranks)
        claims = [place for place, verdict in enumerate(verdicts) if verdict.named]
        for place in claims:
            progress = self.progress[tracks[place].id]
            rivals = [o for o in claims if people[o] == people[place] and together(place, o)]
            if not rivals and progress.lost_name == people[place]:  # it does not inherit the name
                result[place] = replace(verdicts[place], reason=Reason.NAME_TAKEN)
            elif rivals:
                lost = any(result[o].named and has_moved(tracks[o]) for o in rivals)
                progress.lost_name = people[place] if lost else None
        return result

    def _decided(self, answer: Answer, others: Sequence[int]) -> DecidedTrack:
        track, progress = answer.track, self.progress[answer.track.id]
        ended = (self.progress.get(id) for id in track.co_occurring.difference(others))
        best = replace(View.of(track.best[0]), embedding=track.embedding)
        return DecidedTrack(
            *(track.id, answer.decision, View.of(track.first), best, View.of(track.last)),
            co_occurring=track.co_occurring,
            apart={one.visit for one in ended if one and one.visit},
            visit=progress.visit,
            before=progress.brought,
            changed=track.changed,
            passing=track.passing,
        )
