"""Picks a few good and different views of one person from a clip, to enrol."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from facekeep.enrolment import enrol
from facekeep.enrolment.enrol import Enrolment, Prepared
from facekeep.errors import NoFaceError, NotLiveError, SeveralFacesError
from facekeep.gallery.scope import Scope
from facekeep.matching.limits import Limits
from facekeep.matching.views import is_turned, most_useful
from facekeep.recognition.backends.embedding import EmbeddingBackend
from facekeep.recognition.inputs import Upload
from facekeep.recognition.service import Service
from facekeep.recognition.workers import Workload
from facekeep.video.links import View, is_unbroken
from facekeep.video.tracker import BREAK_SECONDS, Track, Tracker
from facekeep.vision import crops
from facekeep.vision.faces import COMPARABLE, select
from facekeep.vision.frames import FrameAnalyser
from facekeep.vision.observations import Observation

if TYPE_CHECKING:
    from facekeep.video.clips import Clip

JPEG_QUALITY = 95
NOD_RATE = 0.05  # of relatives are as alike as one face may be before and during a nod


@dataclass(frozen=True)
class Who:
    """Which person, where a clip shows several."""

    selector: str | None = None  # as for a photo
    at: float | None = None  # seconds at which they are in view


@dataclass(frozen=True, eq=False)
class _Run:
    """Tracks that follow each other without a break."""

    tracks: list[Track]
    views: list[Observation]

    @property
    def best(self) -> Observation:
        return min(self.views, key=lambda one: (len(one.flaws), one.partial, -one.clarity))


def load(service: Service, scope: Scope, asked: str | None) -> EmbeddingBackend:
    """Loads the networks. Gives the backend that follows the faces, which rsc cannot do."""
    own = service.backend_for(gallery := scope.find(), asked)
    backend = own if isinstance(own, EmbeddingBackend) else service.embedding_backend_for(gallery)
    own.pipeline.load()
    backend.pipeline.load()
    return backend


def prepare(
    service: Service,
    scope: Scope,
    clip: "Clip",
    who: Who,
    enrolment: Enrolment,
    workload: Workload | None = None,
) -> list[Prepared]:
    """The best view first. `enrolment` gives all but the source."""
    backend = load(service, scope, enrolment.backend)
    limits, runs = backend.model.limits, _runs(service, backend, clip, workload)
    run = _chosen(runs, who, clip, backend)
    best = run.best
    usable = [one for one in run.views if _is_usable(one, best, limits)]
    embeddings = np.array([one.embedding for one in usable]).reshape(-1, len(best.embedding))
    views = [best, *(usable[row] for row in most_useful(embeddings, best.embedding, limits))]
    wanted, prepared = {one.image: one for one in views}, {}
    for frame in islice(clip.frames(), max(wanted) + 1):
        if one := wanted.get(frame.number):
            point = "{:.0f},{:.0f}".format(*one.box.centre)
            photo = Upload(crops.to_jpeg(frame.photo.pixels, JPEG_QUALITY), point)
            try:
                prepared[one] = enrol.prepare(service, scope, replace(enrolment, source=photo))
            except (NoFaceError, NotLiveError):  # the gallery's own detector may be another
                if one is best:
                    raise
    return [prepared[one] for one in views if one in prepared]


def _is_usable(view: Observation, best: Observation, limits: Limits) -> bool:
    """Blurred frames can lead from one person to a relative, so a frontal view must be close."""
    if view.flaws:
        return is_turned(view.flaws)
    return view.partial or limits.similarity(view.embedding, best.embedding) >= limits.close


def _runs(
    service: Service, backend: EmbeddingBackend, clip: "Clip", workload: Workload | None
) -> list[_Run]:
    analyser, limits = FrameAnalyser(backend.pipeline), backend.model.limits
    tracker, views = Tracker(), defaultdict(list)
    frames = service.workers.map(
        lambda frame: analyser.observe(frame.photo, frame.number, frame.at), clip.frames(), workload
    )
    for frame in frames:
        for track, one in zip(tracker.see(frame, limits), frame, strict=True):
            views[track].append(one)
    runs: list[_Run] = []
    for track in tracker.tracks:
        if not (run := next((run for run in runs if _goes_on(run, track, limits)), None)):
            runs.append(run := _Run([], []))
        run.tracks.append(track)
        run.views.extend(views[track])
    return [run for run in runs if any(track.credible for track in run.tracks)]


def _goes_on(run: _Run, track: Track, limits: Limits) -> bool:
    """As the head turns. Between two good views, a cut to a relative would pass for that too."""
    last, first = View.of(run.views[-1]), View.of(track.first)
    similarity = limits.similarity(run.views[-1].embedding, track.first.embedding)
    turning = last.poor or first.poor or similarity >= limits.close
    return turning and is_unbroken(last, first, limits, for_a_name=True)


def _chosen(runs: Sequence[_Run], who: Who, clip: "Clip", backend: EmbeddingBackend) -> _Run:
    if not runs:
        raise NoFaceError("No face was found in the clip. Send one that shows a face clearly.")
    if who.at is None:
        offered = {run.best: run for run in _one_for_each_person(runs, backend.model.limits)}
    else:
        at, every = who.at, {one: run for run in runs for one in run.views}
        nearest = min(every, key=lambda one: abs(one.at - at))
        if abs(nearest.at - at) > BREAK_SECONDS:
            raise NoFaceError(f"No face is in view at {at:g} seconds. Give another time as `at`.")
        offered = {one: run for one, run in every.items() if one.image == nearest.image}
    faces = sorted(offered, key=lambda one: -one.face.size)
    prominent = [one for one in faces if one.face.size >= COMPARABLE * faces[0].face.size]
    if len(prominent) > 1 and who.selector is None:
        raise _several(prominent)
    photo, credible = next(clip.frames()).photo, backend.model.quality.credible
    face = select([one.face for one in faces], photo, who.selector, credible)
    return next(run for one, run in offered.items() if one.face is face)


def _one_for_each_person(runs: Sequence[_Run], limits: Limits) -> list[_Run]:
    """Each one's longest run with a good view. Resemblance only saves a question: no views mix."""
    people: list[_Run] = []
    for run in sorted(runs, key=lambda run: (run.best.probe.poor, -len(run.views))):
        if not any(_may_be_one(run, other, limits) for other in people):
            people.append(run)
    return people


def _may_be_one(run: _Run, other: _Run, limits: Limits) -> bool:
    pairs = [(one, two) for one in run.tracks for two in other.tracks]
    if any(two.id in one.co_occurring for one, two in pairs):
        return False
    ours, theirs = (np.array([view.embedding for view in one.views]) for one in (run, other))
    nearest = (limits.comparable(ours) @ limits.comparable(theirs).T).max()
    if any(one.origin == two.origin and (one.passing or two.passing) for one, two in pairs):
        return nearest >= limits.floor_at(NOD_RATE)
    return nearest >= (limits.alike if run.best.probe.poor else limits.close)


def _several(faces: Sequence[Observation]) -> SeveralFacesError:
    places = "; ".join(
        "`at` {:.2f} `face` {:.0f},{:.0f}".format(one.at, *one.box.centre) for one in faces[:10]
    )
    return SeveralFacesError(
        f"The clip shows {len(faces)} people. Pick one by a time and a point: {places}.",
        boxes=[vars(one.box) for one in faces],
        times=[round(one.at, 3) for one in faces],
    )
