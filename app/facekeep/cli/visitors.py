"""facekeep visitors"""

from typing import Annotated
from uuid import UUID

from typer import Argument

from facekeep.cli import output
from facekeep.cli.commands import connected, group
from facekeep.cli.connection import Api
from facekeep.cli.options import AsJson, Force
from facekeep.cli.output import Column, in_utc

commands = group("Name or dismiss the unknown visitors in the inbox.")
Sightings = Annotated[list[UUID], Argument(help="The ids of one visitor's sightings.")]
COLUMNS: dict[str, Column] = {
    "Visits": lambda one: len(one["sightings"]),
    "Last seen (UTC)": lambda one: in_utc(one["sightings"][0]["at"]),
    "Sightings": lambda one: "\n".join(sighting["id"] for sighting in one["sightings"]),
}


@commands.command("list")
@connected()
def list_visitors(api: Api, as_json: AsJson = False) -> None:
    """List visitors, the most frequent first. `sightings crop` writes a picture of one."""
    output.print_list(api.get("/visitors")["items"], COLUMNS, as_json)


@commands.command()
@connected()
def name(api: Api, person: str, sightings: Sightings, force: Force = False) -> None:
    """Enrol a visitor, and give their sightings that name."""
    api.post("/visitors/name", person=person, sighting_ids=sightings, force=force)


@commands.command()
@connected()
def stranger(api: Api, sightings: Sightings) -> None:
    """Keep a visitor as a known stranger."""
    api.post("/visitors/stranger", sighting_ids=sightings)


@commands.command()
@connected()
def forget(api: Api, sightings: Sightings) -> None:
    """Erase a visitor's sightings and faces for good."""
    api.post("/visitors/forget", sighting_ids=sightings)
