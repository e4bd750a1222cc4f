"""Follows faces from frame to frame: by how they look, and only then by where they are.

So two who cross are not swapped, a cut joins nobody, and whoever comes back gets their own track.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import scipy

from facekeep.errors import TooManyFacesError
from facekeep.matching.decision import Probe
from facekeep.matching.limits import Limits
from facekeep.vision import looks
from facekeep.vision.faces import Box
from facekeep.vision.looks import Look
from facekeep.vision.quality import Flaw

MAX_TRACKS = 500
BREAK_SECONDS = 1.5  # a face that is unseen for longer has been away
NEAR = 1.5  # face sizes from where it last was
NEARNESS = 0.05  # what being there adds to a similarity: enough to settle a tie between twins
BRIEF = 3  # looks
OBSCURING = {Flaw.TURNED_AWAY, Flaw.COVERED, Flaw.BLURRED, Flaw.UNCLEAR}
Span = tuple[float, float]


@dataclass(eq=False)
class Track:
    """Its size does not grow with the number of frames."""

    id: int
    best: list[Look]
    last: Look
    spans: list[Span]  # when it was in view
    count: int = 1  # of its looks
    company: set[int] = field(default_factory=set)  # the tracks that it has shared a frame with
    follows: int | None = None  # a track that it began where, and is a little like

    @property
    def start(self) -> float:
        return self.spans[0][0]

    @property
    def end(self) -> float:
        return self.spans[-1][1]

    @property
    def mean(self) -> np.ndarray:
        return np.mean([look.embedding for look in self.best], axis=0)

    @property
    def credible(self) -> bool:
        """A print or an ear passes the detector now and then, but never clearly or for long."""
        return Flaw.UNCLEAR not in self.best[0].flaws or self.count > BRIEF

    def is_near(self, look: Look) -> bool:
        recent = look.at - self.last.at <= BREAK_SECONDS
        return recent and _distance(self.last.box, look.box) <= NEAR


def joined(spans: Sequence[Span]) -> list[Span]:
    """In order, and without the breaks that are too short to count."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start - result[-1][1] <= BREAK_SECONDS:
            result[-1] = result[-1][0], max(end, result[-1][1])
        else:
            result.append((start, end))
    return result


@dataclass
class Tracker:
    limits: Limits
    tracks: list[Track] = field(default_factory=list)
    made: int = 0

    def see(self, frame: Sequence[Look]) -> None:
        """The faces of the next frame."""
        if not frame:
            return
        means = np.array([track.mean for track in self.tracks]).reshape(-1, len(frame[0].embedding))
        affinities = np.array([self._affinities(look, means) for look in frame])
        pairs = zip(*scipy.optimize.linear_sum_assignment(affinities, maximize=True), strict=True)
        found = {row: self.tracks[column] for row, column in pairs if affinities[row, column] > 0}
        absent = [track for track in self.tracks if track not in found.values()]
        for row, look in enumerate(frame):
            if row in found:
                self._extend(found[row], look)
            else:
                found[row] = self._begin(look, absent)
        present = {track.id for track in found.values()}
        for track in found.values():
            track.company |= present - {track.id}

    def settle(self) -> list[Track]:
        """Joins the pieces of one person, now that more of each is known. In order of start."""
        while pair := self._closest_pair():
            self._merge(*pair, pool=True)
        for track in list(self.tracks):
            before = next((other for other in self.tracks if other.id == track.follows), None)
            if before and before.id not in track.company and _is_a_lapse(track, before):
                self._merge(before, track, pool=False)
        return sorted(self.tracks, key=lambda track: (track.start, track.id))

    def forget(self, before: float) -> None:
        """Keeps an endless stream's tracker small."""
        self.tracks = [track for track in self.tracks if track.end >= before]
        left = {track.id for track in self.tracks}
        for track in self.tracks:
            track.company &= left
            track.spans = [span for span in track.spans if span[1] >= before]

    def probe(self, track: Track) -> Probe:
        """Pieces that may yet be one stranger share that stranger's chance of a name."""
        apart = (other for other in self.tracks if other.id not in {track.id, *track.company})
        pieces = sum(other.mean @ track.mean >= self.limits.unlike_own for other in apart)
        return looks.probe(track.best, 1 + int(pieces))

    def _affinities(self, look: Look, means: np.ndarray) -> list[float]:
        """To each track; 0 where it cannot be the same face."""
        limits, result = self.limits, []
        for track, to_best in zip(self.tracks, (means @ look.embedding).tolist(), strict=True):
            near = track.is_near(look)
            obscured = OBSCURING.intersection(look.flaws + track.best[0].flaws)
            # A head turns by degrees, but the last look alone could lead from one face to another.
            to_last = float(track.last.embedding @ look.embedding) if near else 0
            resembles = to_best >= limits.unlike_own
            same = (
                to_best >= limits.same
                or (to_last >= limits.same and (resembles or obscured or track.best[0].flaws))
                or (near and obscured and resembles)
            )
            result.append((to_best + max(to_best, to_last)) / 2 + NEARNESS * near if same else 0)
        return result

    def _extend(self, track: Track, look: Look) -> None:
        track.best, track.last = looks.best([*track.best, look]), look
        track.spans[-1:] = joined([track.spans[-1], (look.at, look.at)])
        track.count += 1

    def _begin(self, look: Look, absent: Sequence[Track]) -> Track:
        if len(self.tracks) == MAX_TRACKS:
            raise TooManyFacesError(
                f"The frames show over {MAX_TRACKS} people. Send fewer at once."
            )
        alike = (
            t
            for t in absent
            if t.is_near(look) and t.mean @ look.embedding >= self.limits.unlike_own
        )
        follows = next((track.id for track in alike), None)
        self.tracks.append(Track(self.made, [look], look, [(look.at, look.at)], follows=follows))
        self.made += 1
        return self.tracks[-1]

    def _closest_pair(self) -> tuple[Track, Track] | None:
        if len(self.tracks) < 2:
            return None
        means = np.array([track.mean for track in self.tracks])
        similarities, tracks = means @ means.T, self.tracks
        pairs = [
            (similarities[a, b], a, b)
            for a, b in combinations(range(len(tracks)), 2)
            if similarities[a, b] >= self.limits.same and tracks[b].id not in tracks[a].company
        ]
        return (tracks[max(pairs)[1]], tracks[max(pairs)[2]]) if pairs else None

    def _merge(self, kept: Track, gone: Track, *, pool: bool) -> None:
        if pool:
            kept.best = looks.best([*kept.best, *gone.best])
            kept.last = max(kept.last, gone.last, key=lambda look: look.at)
        kept.spans = joined([*kept.spans, *gone.spans])
        kept.count += gone.count
        kept.company |= gone.company
        self.tracks.remove(gone)
        for other in self.tracks:
            if gone.id in other.company:
                other.company = other.company - {gone.id} | {kept.id}


def _is_a_lapse(track: Track, before: Track) -> bool:
    """A few odd looks, as when a hand passes, after which the same face goes on."""
    clearer = len(track.best[0].flaws) < len(before.best[0].flaws)
    brief = track.count <= BRIEF and track.count < before.count
    return brief and before.end > track.end and not clearer


def _distance(one: Box, other: Box) -> float:
    """Between their centres, in the smaller one's sizes."""
    centres = [(box.x + box.width / 2, box.y + box.height / 2) for box in (one, other)]
    return math.dist(*centres) / math.sqrt(min(box.width * box.height for box in (one, other)))
