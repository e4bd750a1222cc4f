"""facekeep people"""

import json
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated
from uuid import UUID

from typer import Argument, BadParameter, Context, Option, Typer

from facekeep.cli import common, review
from facekeep.cli.common import AsJson, GalleryName, Yes
from facekeep.database.paging import Window
from facekeep.enrolment import faces, people
from facekeep.gallery.people import Description
from facekeep.maintenance.dossier import dossier

commands = Typer(help="List, add, rename, merge, describe, export and erase people.")

DisplayName = Annotated[str | None, Option(help='Shown beside the name. "" removes it.')]
ADVICE = {
    "another_photo": "another photo",
    "newer_photo": "a newer photo",
    "side_view": "a view from the side",
    None: "",
}
Expires = Annotated[
    str | None, Option(help="When to erase them, such as 2031-06-30 (at 0:00 UTC); or never.")
]


def _description(
    metadata: str | None, merge: bool, display_name: str | None, expires: str | None
) -> Description:
    description: Description = {} if display_name is None else {"display_name": display_name}
    try:
        if metadata is not None:
            description["merge_metadata" if merge else "metadata"] = dict(
                json.loads(metadata).items()
            )
    except (ValueError, AttributeError) as error:
        raise BadParameter('METADATA must be a JSON object, such as {"badge": 7}') from error
    try:
        if expires is not None:
            moment = None if expires == "never" else datetime.fromisoformat(expires)
            description["expires_at"] = moment and moment.replace(tzinfo=moment.tzinfo or UTC)
    except ValueError as error:
        raise BadParameter("--expires must be a date such as 2031-06-30, or never") from error
    return description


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
    from facekeep.enrolment import coverage

    with common.scope(gallery) as scope:
        everyone = people.page(scope, None, search).items
        pairs = list(zip(everyone, coverage.of(scope, everyone), strict=True))
    if as_json:
        common.print_json([asdict(person) | {"enrolment": asdict(own)} for person, own in pairs])
    else:
        rows = (
            (common.shown(p.name, p.display_name), p.faces, own.level, ADVICE[own.advice])
            for p, own in pairs
        )
        common.print_table(("Name", "Faces", "Enrolled", "Would help"), rows)


@commands.command()
def show(name: str, gallery: GalleryName = "default", as_json: AsJson = False) -> None:
    """Show a person's metadata and faces."""
    with common.scope(gallery) as scope:
        person = people.get(scope, name)
        own = faces.page(scope, Window(person.faces + 1), name).items
    if as_json:
        common.print_json(asdict(person) | {"faces": [asdict(face) for face in own]})
        return
    details = json.dumps(person.metadata, ensure_ascii=False) if person.metadata else ""
    print(common.shown(person.name, person.display_name), details)
    if person.expires_at:
        print(f"To be erased at {person.expires_at:%Y-%m-%d %H:%M %Z}")
    rows = ((f.id, f.threshold and f"{f.threshold:.3f}", f.rival_person) for f in own)
    common.print_table(("Face", "Threshold", "Nearest other person"), rows)


@commands.command()
def rename(name: str, new_name: str, gallery: GalleryName = "default") -> None:
    """Give a person another name."""
    with common.scope(gallery) as scope:
        people.update(scope, name, {}, new_name)


@commands.command()
def merge(
    name: str,
    into: str,
    expires_at: Annotated[
        str | None,
        Option(
            "--expires", "--expires-at", help="A date, or never. Needed if their expiries differ."
        ),
    ] = None,
    gallery: GalleryName = "default",
) -> None:
    """Give all of NAME's faces to INTO, and remove NAME."""
    chosen = _description(None, False, None, expires_at)
    with common.scope(gallery) as scope:
        people.merge(scope, name, into, chosen)


@commands.command()
def split(to: str, face: list[UUID], gallery: GalleryName = "default") -> None:
    """Give several faces to another person."""
    with common.scope(gallery) as scope:
        people.split(scope, face, to)


@commands.command()
def add(
    name: str,
    metadata: Annotated[str | None, Argument(help="A JSON object.")] = None,
    display_name: DisplayName = None,
    expires: Expires = None,
    gallery: GalleryName = "default",
) -> None:
    """Make a person's record before any photo."""
    description = _description(metadata, False, display_name, expires)
    with common.scope(gallery, create=True) as scope:
        people.add(scope, name, description)


@commands.command()
def describe(
    name: str,
    metadata: Annotated[
        str | None, Argument(help="A JSON object. It replaces what was there.")
    ] = None,
    merge: Annotated[
        bool, Option("--merge", help="Keep the other fields. Null removes one.")
    ] = False,
    display_name: DisplayName = None,
    expires: Expires = None,
    active: Annotated[
        bool | None, Option("--active/--inactive", help="As when a membership lapses.")
    ] = None,
    gallery: GalleryName = "default",
) -> None:
    """Set a person's metadata, display name or expiry, or make them inactive."""
    description = _description(metadata, merge, display_name, expires)
    if active is not None:
        description["active"] = active
    if not description:
        raise BadParameter("give METADATA, --display-name, --expires, --active or --inactive")
    with common.scope(gallery) as scope:
        people.update(scope, name, description)


@commands.command()
def export(
    name: str,
    file: Annotated[Path, Argument(dir_okay=False, help="Such as grace.zip.")],
    gallery: GalleryName = "default",
) -> None:
    """Write all that is held about a person, as a zip that they can read."""
    with common.scope(gallery) as scope:
        content = dossier(scope, name)
    file.touch(mode=0o600)
    file.write_bytes(content)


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
def erase(names: list[str], gallery: GalleryName = "default", yes: Yes = False) -> None:
    """Erase people's names, faces and metadata for good: all of them, or nobody."""
    from facekeep.maintenance import erasure

    common.confirm(f"Erase {'; '.join(names)} and all their faces from gallery {gallery}?", yes)
    with common.serving(gallery) as (service, scope):
        erasure.erase_people(service, scope, names)


commands.command("review")(review.list_findings)
commands.command()(review.dismiss)
