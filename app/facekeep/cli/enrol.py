"""facekeep enrol and from-compreface"""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

from facekeep.cli import files, jobs, output
from facekeep.cli.commands import Gallery, Url, connected, service_address
from facekeep.cli.connection import REFUSALS, Api, gallery_names
from facekeep.cli.importer import Importer, importer
from facekeep.cli.options import FAULTS_FOUND, AsJson, Encoding, Face, Force, as_options
from facekeep.cli.output import Answer, Column, shown
from facekeep.client import ApiError
from facekeep.imports.sources.entries import looks_like_clip
from facekeep.imports.sources.layouts import Hints, LayoutKind, Options
from facekeep.names import name_key

Heading = Annotated[str | None, Option(help="A table's heading. Several can be joined by +.")]
ABOUT_THE_SERVICE = ("unreachable", "unauthorized", "forbidden")  # no other clip would fare better
COUNTS = ("added", "unchanged", "people_made")
LISTS = ("skipped", "warnings", "people_without_faces", "notes")


@connected(create=True)
def enrol(
    api: Api,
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
    person_column: Heading = None,
    display_column: Heading = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list who would be made.")] = False,
    face: Face = None,
    at: Annotated[
        float | None, Option(min=0, help="In a clip of several people: when this one is in view.")
    ] = None,
    force: Force = False,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Enrol photos. Running it again adds nothing twice."""
    from facekeep.imports.sources.opening import open_collection

    hints = Hints(layout, depth, table, photo_column, person_column, display_column, encoding)
    if person is not None and hints != Hints(encoding=encoding):
        raise BadParameter("--person cannot go with a layout, a depth or a table's columns")
    clips = [path for path in sources if path.is_file() and looks_like_clip(path.name)]
    if clips and (person is None or len(clips) < len(sources)):
        raise BadParameter("clips need --person, and cannot be mixed with other files")
    if at is not None and not clips:
        raise BadParameter("--at goes only with a clip")
    api.trial = dry_run
    chosen = importer(api, Options(hints, face, force), dry_run)
    if clips and person is not None:
        _enrol_clips(chosen, clips, person, at, dry_run=dry_run, as_json=as_json)
        return
    collections = [
        api.stack.enter_context(open_collection(path, encoding, photo=person is not None))
        for path in sources
    ]
    if person is None:
        results = chosen.collections(collections)
    else:
        results = chosen.named([replace(f, person=person) for c in collections for f in c.files])
    if dry_run:
        _print_preview(results, as_json)
    else:
        _report(api, results, as_json)


def from_compreface(
    address: Annotated[str, Argument(help="CompreFace's, such as http://localhost:8000.")],
    key: Annotated[
        str,
        Option(
            envvar="COMPREFACE_API_KEY", prompt=True, hide_input=True, help="Its recognition key."
        ),
    ],
    force: Force = False,
    as_json: AsJson = False,
    gallery: Gallery = None,
    url: Url = None,
) -> None:
    """Copy the subjects and photos of a running CompreFace. Running it again adds nothing twice.

    With --url, the service's key is taken from FACEKEEP_KEY.
    """
    from facekeep.imports.sources import compreface

    with compreface.connect(address, key) as source, ExitStack() as stack:
        api = Api(service_address(url), None, gallery, stack, create=True)
        subjects, entries = compreface.subjects(source), compreface.entries(source)
        for name in sorted(set(subjects) - {entry.person for entry in entries}):
            try:
                api.post("/people", name=name)
            except ApiError as error:
                if error.code != "conflict":  # they are there already
                    raise
        if entries:
            chosen = importer(api, Options(Hints(), "largest", force), dry_run=False)
            _report(api, chosen.named(entries), as_json)
        else:
            print(f"CompreFace has no photos. Its {len(subjects)} subjects are copied.")


def _enrol_clips(
    chosen: Importer,
    paths: list[Path],
    person: str,
    at: float | None,
    *,
    dry_run: bool,
    as_json: bool,
) -> None:
    results: list[Answer] = []
    for path in paths:
        try:
            count = chosen.clip(path, person, at)
        except REFUSALS as error:
            if error.code in ABOUT_THE_SERVICE:
                raise
            files.complain(path, reason := as_options(str(error)))
            results.append({"path": files.label(path), "error": reason})
            continue
        results.append({"path": files.label(path), "views": count})
        if not as_json:
            verb = "Would enrol" if dry_run else "Enrolled"
            print(f"{verb} {count} {'view' if count == 1 else 'views'} from {files.label(path)}.")
    if as_json:
        output.print_json({"files": results})
    if any("error" in result for result in results):
        raise Exit(FAULTS_FOUND)


def _joined(results: list[Answer], lists: Iterable[str]) -> Answer:
    return {name: [item for one in results for item in one[name]] for name in lists}


def _print_preview(previews: list[Answer], as_json: bool) -> None:
    preview = _joined(previews, ("people", "unassigned", "skipped", "notes"))
    people: dict[str, Answer] = {}
    for one in preview["people"]:
        people.setdefault(name_key(one["name"]), one | {"files": 0})["files"] += one["files"]
    if as_json:
        output.print_json(preview | {"people": list(people.values())})
        return
    print(*map(as_options, preview["notes"]), sep="\n")
    columns: dict[str, Column] = {
        "Person": lambda one: shown(one["name"], one["display_name"]),
        "Files": lambda one: one["files"] or "needs a photo",
        "": lambda one: "new" if one["new"] else "",
    }
    output.print_list(people.values(), columns, False)
    for file in preview["skipped"]:
        print(f"Would skip {file['path']}: {as_options(file['reason'])}")
    print(f"{sum(one['new'] for one in people.values())} people would be made. Nothing was stored.")


def _report(api: Api, done: list[Answer], as_json: bool) -> None:
    report: Answer = {name: sum(job[name] for job in done) for name in COUNTS}
    report |= _joined(done, LISTS)
    if as_json:
        output.print_json(report)
    else:
        jobs.print_files(report)
        summary = (
            "{added} added, {unchanged} already there, {0} skipped. New people: {people_made}."
        )
        print(summary.format(len(report["skipped"]), **report))
    if done[0]["gallery"] not in gallery_names(api.client):
        for job in done:  # nobody was enrolled, so leave no gallery behind
            api.delete(f"/jobs/{job['id']}")
    if report["skipped"]:
        raise Exit(FAULTS_FOUND)
