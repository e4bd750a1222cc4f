"""Enrols a command's files in this process, each as soon as it has been read."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from facekeep.cli import jobs
from facekeep.cli.connection import Api
from facekeep.cli.local import Local
from facekeep.cli.output import Answer
from facekeep.enrolment import clips, enrol
from facekeep.imports import planning, submission
from facekeep.imports.sources.entries import Collection, Entry
from facekeep.imports.sources.layouts import Options
from facekeep.video.clips import Clip


@dataclass(frozen=True)
class LocalImporter:
    api: Api
    local: Local
    options: Options
    dry_run: bool

    def collections(self, collections: Sequence[Collection]) -> list[Answer]:
        service, scope = self.local.service, self.local.scope
        chosen = [planning.plan(service, scope, one, self.options).layout for one in collections]
        notes = [note for layout in chosen for note in layout.notes]
        return self.named([entry for layout in chosen for entry in layout.entries], notes)

    def named(self, entries: Sequence[Entry], notes: Sequence[str] = ()) -> list[Answer]:
        service, scope = self.local.service, self.local.scope
        if self.dry_run:
            return [asdict(submission.preview(scope, entries)) | {"notes": notes}]
        stored = submission.stored_options(self.options, notes)
        job = self.api.when_ready(lambda: submission.start(service, scope, len(entries), stored))
        done = self.api.finish(job.id, submission.feed(scope, job, entries))
        return [jobs.with_files(self.api, done)]

    def clip(self, path: Path, person: str, at: float | None) -> int:
        service, scope = self.local.service, self.local.scope
        who = clips.Who(self.options.face, at)
        enrolment = enrol.Enrolment(person, None, self.options.force)

        def views() -> int:
            with path.open("rb") as file:
                clip = Clip(file, limited=False)
                first, *further = clips.prepare(service, scope, clip, who, enrolment)
            return 1 + len(further if self.dry_run else enrol.admit_views(first, further).further)

        clips.load(service, scope, None)
        return self.api.when_ready(views)
