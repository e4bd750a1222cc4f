"""facekeep strangers"""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated
from uuid import UUID

from typer import Argument, Typer

from facekeep.cli import common
from facekeep.cli.common import AsJson, Face, GalleryName

commands = Typer(help="Faces that are nobody enrolled, and must get no name.", no_args_is_help=True)


@commands.command()
def add(
    photo: Annotated[Path, Argument(exists=True, dir_okay=False)],
    face: Face = None,
    gallery: GalleryName = "default",
) -> None:
    """Keep a face as a known stranger, and print its id."""
    from facekeep.enrolment import strangers
    from facekeep.imports.sources.folders import read_file
    from facekeep.recognition.inputs import Upload

    upload = Upload(read_file(photo), face)
    with common.serving(gallery, create=True) as (service, scope):
        prepared = common.when_ready(
            service, scope, lambda: strangers.prepare(service, scope, upload)
        )
        done = strangers.admit(prepared)
    print(done.face.id)
    if done.warnings:
        print(f"Check that this is not {done.face.rival_person} after all.", file=sys.stderr)


@commands.command("list")
def list_strangers(gallery: GalleryName = "default", as_json: AsJson = False) -> None:
    """List known strangers. `people crop` writes a picture of one."""
    from facekeep.enrolment import strangers

    with common.scope(gallery) as scope:
        every = strangers.page(scope, None).items
    if as_json:
        common.print_json([asdict(stranger) for stranger in every])
    else:
        rows = ((one.id, f"{one.created_at:%Y-%m-%d}", one.rival_person) for one in every)
        common.print_table(("Id", "Added", "Most like"), rows)


@commands.command()
def erase(id: UUID, gallery: GalleryName = "default") -> None:
    """Erase a known stranger for good."""
    from facekeep.maintenance import erasure

    with common.serving(gallery) as (service, scope):
        erasure.erase_stranger(service, scope, id)
