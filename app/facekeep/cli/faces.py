"""facekeep people's subcommands for single faces"""

from pathlib import Path
from typing import Annotated
from uuid import UUID

from typer import Argument, Option

from facekeep.cli import output
from facekeep.cli.commands import connected
from facekeep.cli.connection import Api
from facekeep.cli.options import JPEG, AsJson, Limit
from facekeep.cli.output import Column, who

COLUMNS: dict[str, Column] = {
    "Face": "id",
    "Reference": "reference",
    "Threshold": lambda face: face["threshold"] and f"{face['threshold']:.3f}",
    "Nearest other person": "rival_person",
}


@connected()
def list_faces(
    api: Api,
    reference: Annotated[str | None, Option(help="Only those with this reference.")] = None,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """List enrolled faces, oldest first."""
    found = api.items("/faces", limit, reference=reference)
    output.print_list(found, {"Person": who, **COLUMNS}, as_json)


@connected()
def move(api: Api, face: UUID, to: str) -> None:
    """Give one face to another person."""
    api.patch(f"/faces/{face}", person=to)


@connected()
def split(api: Api, to: str, face: list[UUID]) -> None:
    """Give several faces to another person."""
    api.post("/splits", person=to, face_ids=face)


@connected()
def crop(
    api: Api, face: UUID, file: Annotated[Path, Argument(dir_okay=False, callback=JPEG)]
) -> None:
    """Write a face's stored crop as a JPEG."""
    api.save(f"/faces/{face}/crop", file)


@connected()
def erase_face(api: Api, face: UUID) -> None:
    """Erase one face."""
    api.delete(f"/faces/{face}")
