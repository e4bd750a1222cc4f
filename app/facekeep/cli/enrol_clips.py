"""facekeep enrol, for clips"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from typer import Exit

from facekeep.cli import common, files
from facekeep.enrolment import clips, enrol
from facekeep.errors import FacekeepError
from facekeep.gallery.scope import Scope
from facekeep.recognition.service import Service
from facekeep.video.clips import Clip


def enrol_clips(
    service: Service,
    scope: Scope,
    paths: Sequence[Path],
    who: clips.Who,
    enrolment: enrol.Enrolment,
    *,
    dry_run: bool,
    as_json: bool,
) -> None:
    def views_of(path: Path) -> int:
        with path.open("rb") as file:
            first, *further = clips.prepare(
                service, scope, Clip(file, limited=False), who, enrolment
            )
        return 1 + len(further if dry_run else enrol.admit_views(first, further).further)

    clips.load(service, scope, None)
    results: list[dict[str, object]] = []
    for path in paths:
        try:
            count = common.when_ready(service, scope, partial(views_of, path))
        except FacekeepError as error:
            files.complain(path, reason := common.as_options(str(error)))
            results.append({"path": files.label(path), "error": reason})
            continue
        results.append({"path": files.label(path), "views": count})
        if not as_json:
            verb = "Would enrol" if dry_run else "Enrolled"
            print(f"{verb} {count} {'view' if count == 1 else 'views'} from {files.label(path)}.")
    if as_json:
        common.print_json({"files": results})
    if any("error" in result for result in results):
        raise Exit(common.FAULTS_FOUND)
