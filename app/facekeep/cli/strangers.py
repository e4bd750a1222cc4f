"""facekeep strangers"""

from pathlib import Path
from typing import Annotated
from uuid import UUID

from typer import Argument

from facekeep.cli import files, output
from facekeep.cli.commands import connected, group
from facekeep.cli.connection import Api
from facekeep.cli.options import AsJson, Face
from facekeep.cli.output import Column, in_utc, tell

commands = group("Keep faces that are nobody enrolled, and must get no name.")
COLUMNS: dict[str, Column] = {
    "Id": "id",
    "Added (UTC)": lambda one: in_utc(one["created_at"]),
    "Most like": "rival_person",
}


@commands.command()
@connected(create=True)
def add(
    api: Api, photo: Annotated[Path, Argument(exists=True, dir_okay=False)], face: Face = None
) -> None:
    """Keep a face as a known stranger, and print its id."""
    added = api.post("/strangers", image=files.read(photo), face=face)
    print(added["id"])
    if added["warnings"]:
        tell(f"Check that this is not {added['rival_person']} after all.")


@commands.command("list")
@connected()
def list_strangers(api: Api, as_json: AsJson = False) -> None:
    """List known strangers. `people crop` writes a picture of one."""
    output.print_list(api.items("/strangers"), COLUMNS, as_json)


@commands.command()
@connected()
def name(api: Api, id: UUID, person: str) -> None:
    """Give a known stranger's face to a person."""
    api.patch(f"/strangers/{id}", person=person)


@commands.command()
@connected()
def erase(api: Api, id: UUID) -> None:
    """Erase a known stranger for good."""
    api.delete(f"/strangers/{id}")
