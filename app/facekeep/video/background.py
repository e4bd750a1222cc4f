"""Faces that belong to the room: a picture on the wall, and those on a television."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from facekeep.matching.limits import Limits
from facekeep.video.tracker import Track
from facekeep.vision.faces import Box
from facekeep.vision.observations import Observation

Kind = Literal["picture", "screen"]

# In face sizes. Noise and a change of light move a picture's box by up to 0.04.
STILL = 0.08
# A face that is still for so long is a picture, if the same person moves beside it, or anyone.
STILL_DOUBLED_SECONDS, STILL_BESIDE_SECONDS = 1, 5
STILL_ALONE_SECONDS = 60  # and in a stream, so is one that has never moved in so long
GONE_SECONDS = 3  # a face that leaves for so long before then was no picture
PICTURE_SECONDS, MOST_PICTURES = 24 * 3600, 32  # a picture is remembered through a dark night

# On a screen, one face gives way to another without anyone walking up or away.
CUT_WITHIN_SECONDS, CUT_TRAVEL, SCREEN_RADIUS = 2, 1, 3  # the last two in face sizes
CUTS, CUTS_WITHIN_SECONDS = 4, 60  # make a screen
IN_FRONT = 1.4  # a face so much larger than any on the screen is in front of it
SCREEN_SECONDS = 300  # after its last cut, it is forgotten


@dataclass(frozen=True)
class Ignored:
    kind: Kind
    box: Box


@dataclass(eq=False)
class Picture:
    box: Box
    embedding: np.ndarray
    seen: float
    certain: bool = False  # until then, its face is followed, in case it moves

    def shows(self, observation: Observation, limits: Limits) -> bool:
        there = self.box.distance(observation.box) <= STILL
        return (
            there and limits.similarity(self.embedding, observation.embedding) >= limits.look_alike
        )


@dataclass(frozen=True, eq=False)
class Cut:
    at: float
    box: Box
    embedding: np.ndarray  # of the face that came


@dataclass(frozen=True)
class Screen:
    at: float  # its last cut
    box: Box  # the area of its faces
    face_size: float  # of the largest


@dataclass
class Background:
    endless: bool  # a camera's stream. A clip may be cut, and is short enough to hold still in.
    pictures: list[Picture] = field(default_factory=list)
    cuts: list[Cut] = field(default_factory=list)
    screens: list[Screen] = field(default_factory=list)
    unmoved: set[int] = field(default_factory=set)  # tracks that were there from the start
    on_screen: set[int] = field(default_factory=set)
    started: bool = False
    in_last_frame: set[int] = field(default_factory=set)

    def without_pictures(self, frame: Sequence[Observation], limits: Limits) -> list[Observation]:
        """Call for each frame, before the tracker sees it."""
        if not self.started:
            self.pictures = [
                Picture(observation.box, observation.embedding, observation.at)
                for observation in frame
            ]
            self.started = True
        return [observation for observation in frame if not self._is_picture(observation, limits)]

    def note(self, present: Sequence[Track], every: Sequence[Track], limits: Limits) -> list[Track]:
        """Call with each frame's tracks. Gives those that have now turned out to be pictures."""
        for track in present:
            if track.count == 1:
                self._note_arrival(track, every, limits)
            if track.id in self.unmoved and has_moved(track):
                self.unmoved.discard(track.id)
                self._forget_picture(track, limits)
            if track.id in self.on_screen and not self._screen_at(track.last.box):
                self.on_screen.discard(track.id)
        moving = [track for track in present if has_moved(track)]
        found = [track for track in present if self._is_certain_picture(track, moving, limits)]
        for track in found:
            self._forget_picture(track, limits)
            self.pictures.append(Picture(track.first.box, track.embedding, track.last.at, True))
        self.in_last_frame = {track.id for track in present}
        return found

    def departed(self, now: float, every: Sequence[Track], limits: Limits) -> list[Track]:
        """Those that seemed to be pictures until they left, or changed into a moving face."""
        gone = [t for t in every if t.id in self.unmoved and now - t.last.at > GONE_SECONDS]
        known = [
            picture
            for picture in self.pictures
            if picture.certain or now - picture.seen <= GONE_SECONDS
        ]
        gone = [t for t in gone if not any(picture.shows(t.first, limits) for picture in known)]
        moved = {track.origin for track in every if has_moved(track)}
        gone += [t for t in every if t.id in self.unmoved and t.origin in moved and t not in gone]
        for track in gone:
            self.unmoved.discard(track.id)
            self._forget_picture(track, limits)
        return gone

    def ignored(self, since: float) -> list[Ignored]:
        pictures = [
            Ignored("picture", p.box) for p in self.pictures if p.certain and p.seen >= since
        ]
        return pictures + [Ignored("screen", screen.box) for screen in self.screens]

    def forget(self, now: float, tracks: set[int]) -> None:
        """What is old, and all but these tracks."""
        recent = [picture for picture in self.pictures if now - picture.seen <= PICTURE_SECONDS]
        self.pictures = sorted(recent, key=lambda picture: picture.seen)[-MOST_PICTURES:]
        self.cuts = [c for c in self.cuts if now - c.at <= CUTS_WITHIN_SECONDS][-2 * CUTS :]
        self.screens = [screen for screen in self.screens if now - screen.at <= SCREEN_SECONDS]
        self.unmoved &= tracks
        self.on_screen &= tracks

    def _is_picture(self, observation: Observation, limits: Limits) -> bool:
        showing = [picture for picture in self.pictures if picture.shows(observation, limits)]
        for picture in showing:
            picture.seen = observation.at
        return any(picture.certain for picture in showing)

    def _forget_picture(self, track: Track, limits: Limits) -> None:
        self.pictures = [one for one in self.pictures if not one.shows(track.first, limits)]

    def _is_certain_picture(self, track: Track, moving: Sequence[Track], limits: Limits) -> bool:
        still = 0 if has_moved(track) else track.last.at - track.first.at
        if still < STILL_DOUBLED_SECONDS or track.id in self.on_screen:
            return False
        # One that came into view later may have walked in, unless its own person is there too.
        doubled = any(
            limits.similarity(other.embedding, track.embedding) >= limits.close for other in moving
        )
        from_start = track.id in self.unmoved and bool(moving) and still >= STILL_BESIDE_SECONDS
        return from_start or doubled or (self.endless and still >= STILL_ALONE_SECONDS)

    def _note_arrival(self, track: Track, every: Sequence[Track], limits: Limits) -> None:
        observation = track.first
        if track.origin in self.unmoved or any(
            picture.shows(observation, limits) for picture in self.pictures
        ):
            self.unmoved.add(track.id)
        elif self.endless:
            if any(
                _is_cut(one, observation, limits, one.id in self.in_last_frame) for one in every
            ):
                self._note_cut(Cut(observation.at, observation.box, observation.embedding), limits)
            if self._screen_at(observation.box):
                self.on_screen.add(track.id)

    def _note_cut(self, cut: Cut, limits: Limits) -> None:
        recent = (one for one in self.cuts if cut.at - one.at <= CUTS_WITHIN_SECONDS)
        near = [one for one in recent if one.box.distance(cut.box) <= SCREEN_RADIUS]
        if all(
            limits.similarity(one.embedding, cut.embedding) < limits.alike for one in near
        ):  # each face once
            self.cuts.append(cut)
            near.append(cut)
        known = self._screen_at(cut.box)
        self.screens = [screen for screen in self.screens if screen is not known]
        if len(near) >= CUTS:
            faces = [one.box for one in near]
            self.screens.append(Screen(cut.at, _around(faces), max(box.size for box in faces)))
        elif known:
            self.screens.append(replace(known, at=cut.at))

    def _screen_at(self, face: Box) -> Screen | None:
        x, y = face.centre
        for screen in self.screens:
            area = screen.box
            inside = 0 <= x - area.x <= area.width and 0 <= y - area.y <= area.height
            if inside and face.size <= IN_FRONT * screen.face_size:
                return screen
        return None


def has_moved(track: Track) -> bool:
    return track.travel > STILL


def _is_cut(before: Track, observation: Observation, limits: Limits, at_once: bool) -> bool:
    """Whether another face, which had stayed in that place, has just given way to this one.

    People in a queue do that too, but they move, and the place is empty between two of them.
    """
    return (
        0 < observation.at - before.last.at <= CUT_WITHIN_SECONDS
        and before.count > 1
        and not (before.last.partial or observation.partial)  # one person may be looking about
        and before.travel <= (CUT_TRAVEL if at_once else STILL)
        and before.last.box.distance(observation.box) <= SCREEN_RADIUS
        and limits.similarity(before.embedding, observation.embedding) < limits.alike
    )


def _around(faces: Sequence[Box]) -> Box:
    """With half a face to spare on each side."""
    left = min(box.x - box.width // 2 for box in faces)
    top = min(box.y - box.height // 2 for box in faces)
    right = max(box.x + box.width * 3 // 2 for box in faces)
    bottom = max(box.y + box.height * 3 // 2 for box in faces)
    left, top = max(0, left), max(0, top)
    return Box(left, top, right - left, bottom - top)
