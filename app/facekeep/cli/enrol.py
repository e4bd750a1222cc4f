"""facekeep enrol and from-compreface"""

from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Exit, Option

from facekeep.cli import common
from facekeep.cli.common import FAULTS_FOUND, AsJson, Encoding, Face, GalleryName
from facekeep.database.paging import Window
from facekeep.enrolment import people
from facekeep.gallery.scope import Scope
from facekeep.imports.sources.entries import Entry, looks_like_clip
from facekeep.imports.sources.layouts import Hints, LayoutKind
from facekeep.tasks.jobs import OUTCOMES, Job

if TYPE_CHECKING:
    from facekeep.recognition.service import Service

Force = Annotated[bool, Option("--force", help="Enrol poor and doubtful faces too, with warnings.")]
Column = Annotated[str | None, Option(help="A table's heading. Several can be joined by +.")]


def enrol(
    sources: Annotated[
        list[Path],
        Argument(
            exists=True,
            help="Folders, zips, or tables as CSV or xlsx. With --person: photos or clips.",
        ),
    ],
    person: Annotated[str | None, Option(help="Enrol every photo as this person.")] = None,
    layout: Annotated[
        LayoutKind | None, Option(help="Default: the one that the faces bear out.")
    ] = None,
    depth: Annotated[
        int | None, Option(min=-1, help="Of the people's folders: 1 is the top, -1 the innermost.")
    ] = None,
    table: Annotated[str | None, Option(help="Which table in the folder or zip.")] = None,
    photo_column: Annotated[str | None, Option(help="A table's heading.")] = None,
    person_column: Column = None,
    display_column: Column = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list who would be made.")] = False,
    face: Face = None,
    at: Annotated[
        float | None, Option(min=0, help="In a clip of several people: when this one is in view.")
    ] = None,
    force: Force = False,
    encoding: Encoding = None,
    gallery: GalleryName = "default",
    as_json: AsJson = False,
) -> None:
    """Enrol photos. Running it again adds nothing twice."""
    from facekeep.imports import planning, submission
    from facekeep.imports.sources.opening import open_collection

    hints = Hints(layout, depth, table, photo_column, person_column, display_column, encoding)
    if person is not None and hints != Hints(encoding=encoding):
        raise BadParameter("--person cannot go with a layout, a depth or a table's columns")
    clips = [path for path in sources if path.is_file() and looks_like_clip(path.name)]
    if clips and (person is None or len(clips) < len(sources)):
        raise BadParameter("clips need --person, and cannot be mixed with other files")
    if at is not None and not clips:
        raise BadParameter("--at goes only with a clip")
    if clips and person is not None:
        from facekeep.cli.enrol_clips import enrol_clips
        from facekeep.enrolment.clips import Who
        from facekeep.enrolment.enrol import Enrolment

        chosen_one = Who(face, at), Enrolment(person, None, force)
        with common.serving(gallery, create=True, trial=dry_run) as (service, scope):
            enrol_clips(service, scope, clips, *chosen_one, dry_run=dry_run, as_json=as_json)
        return
    options = planning.Options(hints, face, force)
    entries: list[Entry] = []
    notes: list[str] = []
    with (
        common.serving(gallery, create=True, trial=dry_run) as (service, scope),
        ExitStack() as stack,
    ):
        for path in sources:
            collection = stack.enter_context(
                open_collection(path, encoding, photo=person is not None)
            )
            if person is None:
                chosen = planning.plan(service, scope, collection, options).layout
                entries, notes = entries + chosen.entries, [*notes, *chosen.notes]
            else:
                entries += [replace(file, person=person) for file in collection.files]
        if dry_run:
            _preview(scope, entries, notes, as_json)
        else:
            _import(service, scope, entries, submission.stored_options(options, notes), as_json)


def from_compreface(
    url: Annotated[str, Argument(help="Such as http://localhost:8000.")],
    key: Annotated[
        str,
        Option(
            envvar="COMPREFACE_API_KEY", prompt=True, hide_input=True, help="Its recognition key."
        ),
    ],
    force: Force = False,
    gallery: GalleryName = "default",
    as_json: AsJson = False,
) -> None:
    """Copy the subjects and photos of a running CompreFace. Running it again adds nothing twice."""
    from facekeep.imports import planning, submission
    from facekeep.imports.sources import compreface

    options = submission.stored_options(planning.Options(Hints(), "largest", force), notes=[])
    with compreface.connect(url, key) as client:
        subjects, entries = compreface.subjects(client), compreface.entries(client)
        with common.serving(gallery, create=True) as (service, scope):
            people.ensure(scope, sorted(set(subjects) - {entry.person for entry in entries}))
            if entries:
                _import(service, scope, entries, options, as_json)
            else:
                print(f"CompreFace has no photos. Its {len(subjects)} subjects are copied.")


def _preview(scope: Scope, entries: list[Entry], notes: list[str], as_json: bool) -> None:
    from facekeep.imports import submission

    preview = submission.preview(scope, entries)
    if as_json:
        common.print_json(asdict(preview) | {"notes": notes})
        return
    print(*map(common.as_options, notes), sep="\n")
    rows = (
        (common.shown(p.name, p.display_name), p.files or "needs a photo", "new" if p.new else "")
        for p in preview.people
    )
    common.print_table(("Person", "Files", ""), rows)
    for file in preview.skipped:
        print(f"Would skip {file.path}: {common.as_options(file.reason)}")
    print(f"{sum(one.new for one in preview.people)} people would be made. Nothing was stored.")


def _import(
    service: "Service",
    scope: Scope,
    entries: list[Entry],
    options: dict[str, object],
    as_json: bool,
) -> None:
    from facekeep import background
    from facekeep.imports import submission
    from facekeep.tasks import job_management

    job = common.when_ready(
        service, scope, partial(submission.start, service, scope, len(entries), options)
    )
    feeding = submission.feed(scope, job, entries)
    job = common.follow(scope, job, background.job_runner(service).finish(job, feeding))
    _report(scope, job, as_json)
    if scope.find().provisional:  # nobody was enrolled, so leave no gallery behind
        job_management.remove(scope, job.id)
    if job.counts.get("skipped"):
        raise Exit(FAULTS_FOUND)


def _report(scope: Scope, job: Job, as_json: bool) -> None:
    from facekeep.imports import submission

    skipped, warnings = (
        submission.skipped(scope, job.id, Window(limit=job.total + 1), enrolled=enrolled).items
        for enrolled in (False, True)
    )
    counts = {name: job.counts.get(name, 0) for name in (*OUTCOMES, "people_made")}
    faceless, notes = submission.faceless(scope, job), job.options["notes"]
    if as_json:
        listed = {"skipped": [*map(asdict, skipped)], "warnings": [*map(asdict, warnings)]}
        common.print_json(counts | listed | {"people_without_faces": faceless, "notes": notes})
        return
    for note in notes:
        print(common.as_options(note))
    for word, files in (("Skipped", skipped), ("Check", warnings)):
        for file in files:
            other = f" ({file.look_alike})" if file.look_alike else ""
            print(f"{word} {file.path}: {common.as_options(file.reason)}{other}")
    if faceless:
        print(f"Left with no face: {'; '.join(faceless)}")
    summary = "{added} added, {unchanged} already there, {skipped} skipped."
    print(summary.format(**counts), f"New people: {counts['people_made']}.")
