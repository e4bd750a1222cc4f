"""Answers a command's questions in this process, in the API's shapes."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

from facekeep.api import answers
from facekeep.api.batch_answers import Group, Tracks
from facekeep.cli.connection import Api
from facekeep.cli.local import Local
from facekeep.cli.output import Answer
from facekeep.cli.recogniser import GroupingPart
from facekeep.recognition import group as grouping
from facekeep.recognition.backends.interface import MatchOptions
from facekeep.recognition.batches import Batch
from facekeep.recognition.identify import Identifier
from facekeep.video import track as tracking
from facekeep.video.clips import Clip
from facekeep.vision.observations import Choice


class LocalRecogniser:
    def __init__(self, api: Api, local: Local, backend: str | None, liveness: bool) -> None:
        service, scope = local.service, local.scope
        self.at_once = service.settings.threads
        self._identifier = Identifier(service, scope, MatchOptions(), backend, liveness=liveness)
        api.when_ready(self._identifier.prepared)[1].pipeline.load()

    @cached_property
    def _batch(self) -> Batch:
        return Batch.of(self._identifier)

    def identify(self, photo: bytes, face: str | None) -> Answer:
        found = self._identifier.in_photo(photo, Choice(face))
        assert found.analysis
        pairs = zip(found.analysis.observations, found.matches, strict=True)
        return {"faces": [answers.identified(*pair).model_dump(mode="json") for pair in pairs]}

    def track(self, clip: Path) -> Answer:
        with clip.open("rb") as file:
            decided = tracking.in_clip(self._batch, opened := Clip(file, limited=False))
        decided.place()
        answer = Tracks.of(decided, False, opened.seconds)
        return answer.model_dump(mode="json", include={"tracks", "ignored"})

    def analyse(self, photos: Sequence[bytes]) -> GroupingPart:
        analyser = replace(self._batch.analyser, crops=True)
        part = grouping.Part.joined([grouping.analyse_one(analyser, photo) for photo in photos])
        return GroupingPart(
            part.without_crops(), [observation.crop or b"" for observation in part.observations]
        )

    def group(self, parts: Sequence[grouping.Part]) -> Answer:
        seen = grouping.Part.joined(parts)
        groups = (
            Group.of(one, seen.observations)
            for one in grouping.sort(self._batch, seen.observations)
        )
        return {
            "groups": [one.model_dump(mode="json") for one in groups],
            "skipped": [*map(asdict, seen.skipped)],
        }
