"""facekeep people"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated
from uuid import UUID

from typer import Argument, BadParameter, Context, Option, Typer

from facekeep.cli import common
from facekeep.cli.common import AsJson, GalleryName, Yes
from facekeep.database.paging import Window
from facekeep.workflows import faces, people

commands = Typer(help="List, rename, merge, describe and erase people.")


@commands.callback(invoke_without_command=True)
def _default(context: Context) -> None:
    if not context.invoked_subcommand:
        list_people()


@commands.command("list")
def list_people(
    search: Annotated[str, Argument(help="A part of the name.")] = "",
    gallery: GalleryName = "default",
    as_json: AsJson = False,
) -> None:
    """List people, in order of name."""
    with common.scope(gallery) as scope:
        everyone = people.page(scope, None, search).items
    if as_json:
        common.print_json([asdict(person) for person in everyone])
    else:
        common.print_table(("Name", "Faces"), ((person.name, person.faces) for person in everyone))


@commands.command()
def show(name: str, gallery: GalleryName = "default", as_json: AsJson = False) -> None:
    """Show a person's metadata and faces."""
    with common.scope(gallery) as scope:
        person = people.get(scope, name)
        own = faces.page(scope, Window(person.faces + 1), name).items
    if as_json:
        common.print_json(asdict(person) | {"faces": [asdict(face) for face in own]})
        return
    print(person.name, json.dumps(person.metadata, ensure_ascii=False) if person.metadata else "")
    rows = ((f.id, f.threshold and f"{f.threshold:.3f}", f.rival_person) for f in own)
    common.print_table(("Face", "Threshold", "Nearest other person"), rows)


@commands.command()
def rename(name: str, new_name: str, gallery: GalleryName = "default") -> None:
    """Give a person another name."""
    with common.scope(gallery) as scope:
        people.update(scope, name, new_name=new_name)


@commands.command()
def merge(name: str, into: str, gallery: GalleryName = "default") -> None:
    """Give all of NAME's faces to INTO, and remove NAME."""
    with common.scope(gallery) as scope:
        people.merge(scope, name, into)


@commands.command()
def split(to: str, face: list[UUID], gallery: GalleryName = "default") -> None:
    """Give several faces to another person."""
    with common.scope(gallery) as scope:
        people.split(scope, face, to)


@commands.command()
def describe(
    name: str,
    metadata: Annotated[str, Argument(help="A JSON object. It replaces what was there.")],
    gallery: GalleryName = "default",
) -> None:
    """Set a person's metadata."""
    try:
        value = dict(json.loads(metadata).items())
    except (ValueError, AttributeError) as error:
        raise BadParameter('METADATA must be a JSON object, such as {"badge": 7}') from error
    with common.scope(gallery) as scope:
        people.update(scope, name, metadata=value)


@commands.command()
def move(face: UUID, to: str, gallery: GalleryName = "default") -> None:
    """Give one face to another person."""
    with common.scope(gallery) as scope:
        faces.move(scope, face, to)


@commands.command()
def crop(face: UUID, file: Path, gallery: GalleryName = "default") -> None:
    """Write a face's stored crop as a JPEG."""
    with common.scope(gallery) as scope:
        file.write_bytes(faces.crop(scope, face))


@commands.command("erase-face")
def erase_face(face: UUID, gallery: GalleryName = "default") -> None:
    """Erase one face."""
    with common.scope(gallery) as scope:
        faces.erase(scope, face)


@commands.command()
def erase(name: str, gallery: GalleryName = "default", yes: Yes = False) -> None:
    """Erase a person's name, faces and metadata for good."""
    common.confirm(f"Erase {name} and all their faces from gallery {gallery}?", yes)
    with common.scope(gallery) as scope:
        people.erase(scope, name)


@commands.command("review")
def list_findings(
    limit: Annotated[int, Option(min=1)] = 100,
    gallery: GalleryName = "default",
    as_json: AsJson = False,
) -> None:
    """List likely duplicates, wrong labels, and names that hold two people."""
    from facekeep.workflows import review

    with common.serving(gallery) as (service, scope):
        findings = common.when_ready(service, scope, lambda: review.findings(service, scope, limit))
    if as_json:
        common.print_json([asdict(one) | {"pair": sorted(one.pair)} for one in findings])
    else:
        rows = (
            (f.id, f.person, f.other_person, f"{f.similarity:.2f}", "\n".join(map(str, f.face_ids)))
            for f in findings
        )
        common.print_table(("Finding", "Person", "Beside", "Similarity", "Faces"), rows)


@commands.command()
def dismiss(finding: str, gallery: GalleryName = "default") -> None:
    """Say that a finding of `review` is no mistake, as with twins."""
    from facekeep.workflows import review

    with common.serving(gallery) as (service, scope):
        common.when_ready(service, scope, lambda: review.dismiss(service, scope, finding))
