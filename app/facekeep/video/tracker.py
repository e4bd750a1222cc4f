"""Follows each face for as long as it is unbroken from frame to frame. It knows no gallery.

A face that has been away, or that changes at a stroke, begins a new track. Whether two tracks are
one person is left to `visits`, once each has been decided.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import scipy

from facekeep.errors import TooManyFacesError
from facekeep.matching.arrays import unit
from facekeep.matching.limits import Limits
from facekeep.vision import pooling
from facekeep.vision.faces import Box
from facekeep.vision.observations import Observation
from facekeep.vision.quality import Flaw

MAX_TRACKS = 5000
BREAK_SECONDS = 1.5  # a face that is unseen for longer has been away
NEAR = 1.5  # face sizes: so far a face moves between two frames while it walks
FASTEST = 8  # face sizes a second, beyond that
NEARNESS = 0.05  # what being near adds to a similarity: enough to settle a tie between twins
IN_PLACE = 0.5  # face sizes
NEXT_FRAME_SECONDS = 0.6  # at two frames a second
BRIEF_FRAMES, BRIEF_SECONDS = 3, 0.9


@dataclass(eq=False)
class Track:
    """Its size does not grow with the number of frames."""

    id: int
    first: Observation
    last: Observation
    best: list[Observation]
    # A hand or a toss of the head can change a face so much that its track ends. The next track
    # is decided apart, but keeps the id and the starting place of the first one in such a run.
    origin: int
    start: Box
    count: int = 1  # of its observations
    travel: float = 0  # in face sizes: the farthest that it has been from `start` for two frames
    co_occurring: set[int] = field(default_factory=set)  # tracks that it has shared a frame with
    # Its latest frames, while each says otherwise of its liveness than its best ones do.
    contrary: list[Observation] = field(default_factory=list)
    was_live: bool = False  # by its best frames, at any time

    @property
    def embedding(self) -> np.ndarray:
        return unit(np.mean([observation.embedding for observation in self.best], axis=0))

    @property
    def changed(self) -> bool:
        return self.origin != self.id

    @property
    def passing(self) -> bool:
        """Whether it may be no more than a hand or a nod, which is over in a moment."""
        return self.changed and self.last.at - self.first.at <= BREAK_SECONDS

    @property
    def credible(self) -> bool:
        """A print or an ear passes the detector now and then, but never clearly or for long."""
        lasting = self.count > BRIEF_FRAMES or self.last.at - self.first.at > BRIEF_SECONDS
        return lasting or Flaw.UNCLEAR not in self.best[0].flaws

    def extend(self, observation: Observation) -> None:
        away = min(self.start.distance(one.box) for one in (self.last, observation))
        self.travel, self.count = max(self.travel, away), self.count + 1
        self.best, self.last = pooling.best([*self.best, observation]), observation
        if observation.liveness:
            self._note_liveness(observation)

    def _note_liveness(self, observation: Observation) -> None:
        """A face that failed while the camera's exposure settled is judged anew."""
        liveness = pooling.pooled_liveness(self.best, pooling.JUDGED)
        found = self.was_live or (liveness.live if liveness else None)
        if found is None or found == _is_live(observation):
            self.contrary = []
        else:
            self.contrary.append(replace(observation, crop=None, picture=None))
        if found is False and len(self.contrary) > pooling.JUDGED:
            self.best, self.contrary, found = pooling.best(self.contrary), [], True
        self.was_live = bool(found)


@dataclass
class Tracker:
    tracks: list[Track] = field(default_factory=list)  # in order of start; those that ended too
    made: int = 0

    def see(self, frame: Sequence[Observation], limits: Limits) -> list[Track]:
        """The track of each face in the next frame."""
        if not frame:
            return []
        going = [track for track in self.tracks if frame[0].at - track.last.at <= BREAK_SECONDS]
        affinities = np.array(
            [[_affinity(t, observation, limits) for t in going] for observation in frame]
        )
        pairs = zip(*scipy.optimize.linear_sum_assignment(affinities, maximize=True), strict=True)
        found = {row: going[column] for row, column in pairs if affinities[row, column] > 0}
        for row, track in found.items():
            track.extend(frame[row])
        ended = [track for track in going if track not in found.values()]
        present = [
            found.get(row) or self._begin(observation, _changed_track(ended, observation, limits))
            for row, observation in enumerate(frame)
        ]
        for track in present:
            track.co_occurring |= {other.id for other in present if other is not track}
        return present

    def keep_only(self, tracks: list[Track]) -> None:
        self.tracks, ids = tracks, {track.id for track in tracks}
        for track in tracks:
            track.co_occurring &= ids

    def _begin(self, observation: Observation, before: Track | None) -> Track:
        if len(self.tracks) == MAX_TRACKS:
            raise TooManyFacesError(
                f"Faces come into view over {MAX_TRACKS:,} times. Send fewer frames at once."
            )
        track = Track(
            self.made, observation, observation, [observation], self.made, observation.box
        )
        if before:
            track.origin, track.start = before.origin, before.start
        self.tracks.append(track)
        self.made += 1
        return track


def _changed_track(
    ended: Sequence[Track], observation: Observation, limits: Limits
) -> Track | None:
    """The track whose good view has changed into this one, from one frame to the next."""
    for track in ended:
        last = track.last
        in_place = (
            last.box.distance(observation.box) <= IN_PLACE
            and observation.at - last.at <= NEXT_FRAME_SECONDS
        )
        good = not (last.flaws or last.partial)
        if (
            in_place
            and good
            and limits.similarity(last.embedding, observation.embedding) >= limits.unlike_own
        ):
            return track
    return None


def _is_live(observation: Observation) -> bool:
    return bool(observation.liveness and observation.liveness.live)


def _affinity(track: Track, observation: Observation, limits: Limits) -> float:
    """0 where the observation cannot go on with the track."""
    if track.was_live and len(track.contrary) >= pooling.JUDGED and not _is_live(observation):
        return 0  # a picture may have taken the live face's place, and must not keep its name
    distance = track.last.box.distance(observation.box)
    if distance > NEAR + FASTEST * (observation.at - track.last.at):
        return 0
    similarity, near = (
        limits.similarity(track.last.embedding, observation.embedding),
        distance <= NEAR,
    )
    if near and all(
        Flaw.UNCLEAR in one.flaws for one in (observation, track.best[0])
    ):  # these vary more
        same = similarity >= limits.same
    else:  # poor frames in between must not lead from one face to another
        like_best = (
            bool(observation.flaws)
            or limits.similarity(track.embedding, observation.embedding) >= limits.unlike_own
        )
        same = similarity >= limits.next_frame and like_best
    return similarity + NEARNESS * near if same else 0
