"""facekeep enrol, from-compreface, identify and reembed"""

import re
import time
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from typer import Argument, BadParameter, Exit, Option

from app.commands import common
from app.commands.common import ACTOR, FAULTS_FOUND, AsJson, Encoding, GalleryName
from app.errors import ConflictError
from app.gallery import jobs, people
from app.gallery.edits import editing
from app.gallery.jobs import Job
from app.gallery.paging import Window
from app.sources.entries import Entry

if TYPE_CHECKING:
    from app.backends.service import Service


def _selector(value: str | None) -> str | None:
    from app.vision.faces import SELECTOR

    if value and not re.fullmatch(SELECTOR, value):
        raise BadParameter("must be largest, center, or a point such as 120,80")
    return value


Face = Annotated[
    str | None, Option(callback=_selector, help="Which face: largest, center, or a point x,y.")
]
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
    from app.sources.opening import open_all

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
    from app.sources import compreface

    with compreface.connect(url, key) as client:
        subjects, entries = compreface.subjects(client), compreface.entries(client)
        with common.database() as database, editing(database, gallery, ACTOR, create=True) as edit:
            for photoless in sorted(set(subjects) - {entry.person for entry in entries}):
                people.ensure(edit, [photoless])
        if entries:
            _import(entries, gallery, "largest", force, as_json)
        else:
            print(f"CompreFace has no photos. Its {len(subjects)} subjects are copied.")


def _import(
    entries: list[Entry], gallery: str, face: str | None, force: bool, as_json: bool
) -> None:
    from app.backends import importing

    with common.service() as service:
        job = importing.start(service, gallery, ACTOR, len(entries), face, force)
        job = _follow(service, job, importing.feed(service, job, entries))
        with service.database.connect() as connection:
            skipped = jobs.skipped(connection, job, Window(limit=job.total)).items
    if as_json:
        counts = {"added": job.added, "unchanged": job.unchanged}
        common.print_json(counts | {"skipped": [asdict(file) for file in skipped]})
    else:
        for file in skipped:
            other = f" ({file.look_alike})" if file.look_alike else ""
            print(f"Skipped {file.path}: {file.reason}{other}")
        print(f"{job.added} added, {job.unchanged} already there, {job.skipped} skipped.")
    if skipped:
        raise Exit(FAULTS_FOUND)


def reembed(gallery: GalleryName = "default") -> None:
    """Move a gallery to the configured FaceNet weights, from its stored crops."""
    from app.backends import reembedding

    with common.service() as service:
        _follow(service, reembedding.start(service, gallery, ACTOR), [])
        print(f"Gallery {gallery} now uses {service.facenet.model}.")


def _follow(service: "Service", job: Job, feeding: Iterable[None]) -> Job:
    """Works on the job until it ends. A running service may share the work."""
    from app.backends.working import work

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        bar, batches = progress.add_task(job.kind, total=job.total), iter(feeding)
        while not job.finished:
            next(batches, None)
            if not work(service, job.id):
                time.sleep(0.2)
            with service.database.connect() as connection:
                job = jobs.get(connection, job.gallery_id, job.id)
            progress.update(bar, completed=job.processed)
    if job.error:
        raise ConflictError(job.error)
    return job


def identify(
    photo: Annotated[Path, Argument(exists=True, dir_okay=False)],
    backend: Annotated[Literal["facenet", "rsc"] | None, Option()] = None,
    face: Face = None,
    annotate: Annotated[
        Path | None, Option(dir_okay=False, help="Also write the photo with boxes and names here.")
    ] = None,
    gallery: GalleryName = "default",
    as_json: AsJson = False,
) -> None:
    """Say who is in a photo."""
    from app.backends import identifying
    from app.backends.interface import Question
    from app.sources.folders import read_file
    from app.vision import decoding, pictures

    if annotate and annotate.suffix.lower() not in (".jpg", ".jpeg", ".png", ".webp"):
        raise BadParameter("--annotate must end in .jpg, .png or .webp")
    if annotate and annotate.exists() and annotate.samefile(photo):
        raise BadParameter("--annotate would overwrite the photo")
    data = read_file(photo)
    with common.service() as service:
        seen, backend_name = service.vision.look(data, face), backend or service.default_backend
        matches = identifying.identify(service, gallery, backend_name, seen, Question())
    found = list(zip(seen, matches, strict=True))
    if annotate:
        labels = [(sighting.face.box, match.person) for sighting, match in found]
        pictures.annotated(decoding.decode(data), labels).save(annotate)
    if as_json:
        faces = [
            {"box": asdict(s.face.box), "person": m.person, **asdict(m.verdict), "flaws": s.flaws}
            | {"candidates": [asdict(candidate) for candidate in m.candidates]}
            for s, m in found
        ]
        common.print_json({"faces": faces})
    elif found:
        rows = [
            (
                number,
                match.person or "unknown",
                match.verdict.confidence and f"{match.verdict.confidence:.2%}",
                ", ".join(sighting.flaws) or match.verdict.reason,
                "{x},{y} {width}×{height}".format(**asdict(sighting.face.box)),
            )
            for number, (sighting, match) in enumerate(found, 1)
        ]
        common.print_table(("Face", "Person", "Confidence", "Why unknown", "Box"), rows)
    else:
        print("No face was found.")
