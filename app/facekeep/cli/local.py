"""Answers a command's questions in this process, in the API's shapes."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

from facekeep.api import answers
from facekeep.api.crowd_answers import Group, Tracks
from facekeep.backends.interface import Question
from facekeep.cli import common
from facekeep.cli.asking import Answer, Surveyed
from facekeep.service import Service
from facekeep.video.clips import Clip
from facekeep.vision.observations import Choice
from facekeep.workflows import group as grouping
from facekeep.workflows import track as tracking
from facekeep.workflows.crowds import Crowd
from facekeep.workflows.identify import Identifier
from facekeep.workflows.scope import Scope


class Local:
    def __init__(self, service: Service, scope: Scope, backend: str | None) -> None:
        self.at_once = service.settings.threads
        self._identifier = Identifier(service, scope, Question(), backend)
        common.when_ready(service, scope, self._identifier.prepared)[1].pipeline.load()

    @cached_property
    def _crowd(self) -> Crowd:
        return Crowd.of(self._identifier)

    def identify(self, photo: bytes, face: str | None) -> Answer:
        found = self._identifier.in_photo(photo, Choice(face))
        assert found.survey
        pairs = zip(found.survey.observations, found.matches, strict=True)
        return {"faces": [answers.identified(*pair).model_dump(mode="json") for pair in pairs]}

    def track(self, clip: Path) -> Answer:
        with clip.open("rb") as file:
            decided = tracking.in_clip(self._crowd, opened := Clip(file, limited=False))
        decided.place()
        answer = Tracks.of(decided, False, opened.seconds)
        return answer.model_dump(mode="json", include={"tracks", "ignored"})

    def survey(self, photos: Sequence[bytes]) -> Surveyed:
        looker = replace(self._crowd.looker, crops=True)
        part = grouping.Part.joined([grouping.look(looker, photo) for photo in photos])
        return Surveyed(part.without_crops(), [look.crop or b"" for look in part.looks])

    def group(self, parts: Sequence[grouping.Part]) -> Answer:
        seen = grouping.Part.joined(parts)
        groups = (Group.of(one, seen.looks) for one in grouping.sort(self._crowd, seen.looks))
        return {
            "groups": [one.model_dump(mode="json") for one in groups],
            "skipped": [*map(asdict, seen.skipped)],
        }
