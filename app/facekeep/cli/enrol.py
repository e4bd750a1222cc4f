"""facekeep enrol and from-compreface"""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from facekeep.cli import common
from facekeep.cli.common import FAULTS_FOUND, AsJson, Encoding, Face, GalleryName
from facekeep.database.paging import Window
from facekeep.sources.entries import Entry
from facekeep.workflows import people

Force = Annotated[bool, Option("--force", help="Enrol poor faces and look-alikes too.")]


def enrol(
    sources: Annotated[
        list[Path],
        Argument(
            exists=True,
            help="A folder for each person, a zip of the same, or a CSV of path and person. "
            "With --person: photos, or folders of them.",
        ),
    ],
    person: Annotated[str | None, Option(help="Enrol every photo as this person.")] = None,
    face: Face = None,
    force: Force = False,
    encoding: Encoding = None,
    gallery: GalleryName = "default",
    as_json: AsJson = False,
) -> None:
    """Enrol photos. Running it again adds nothing twice."""
    from facekeep.sources.opening import open_all

    with open_all(sources, person, encoding) as entries:
        _import(entries, gallery, face, force, as_json)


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
    from facekeep.sources import compreface

    with compreface.connect(url, key) as client:
        subjects, entries = compreface.subjects(client), compreface.entries(client)
        with common.scope(gallery) as scope:
            people.ensure(scope, sorted(set(subjects) - {entry.person for entry in entries}))
        if entries:
            _import(entries, gallery, "largest", force, as_json)
        else:
            print(f"CompreFace has no photos. Its {len(subjects)} subjects are copied.")


def _import(
    entries: list[Entry], gallery: str, face: str | None, force: bool, as_json: bool
) -> None:
    from facekeep.workflows import imports, jobs

    with common.serving(gallery) as (service, scope):
        start = partial(imports.start, service, scope, len(entries), face, force)
        job = common.when_ready(service, scope, start)
        feeding = imports.feed(scope, job, entries)
        job = common.follow(job, jobs.see_through(service, scope, job, feeding))
        skipped = jobs.skipped(scope, job.id, Window(limit=job.total)).items
    added, unchanged = job.counts.get("added", 0), job.counts.get("unchanged", 0)
    if as_json:
        counts = {"added": added, "unchanged": unchanged}
        common.print_json(counts | {"skipped": [asdict(file) for file in skipped]})
    else:
        for file in skipped:
            other = f" ({file.look_alike})" if file.look_alike else ""
            print(f"Skipped {file.path}: {file.reason}{other}")
        print(f"{added} added, {unchanged} already there, {len(skipped)} skipped.")
    if skipped:
        raise Exit(FAULTS_FOUND)
