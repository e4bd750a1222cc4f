"""facekeep sightings"""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal
from uuid import UUID

from typer import Argument, BadParameter, Option

from facekeep.cli import output
from facekeep.cli.commands import connected, group
from facekeep.cli.connection import Api
from facekeep.cli.options import JPEG, AsJson, ending_in, given, moment
from facekeep.cli.output import Column, in_utc, tell, who

commands = group("Read, export and correct the log of who was seen.")
Time = Annotated[
    datetime | None,
    Option(parser=moment, metavar="TIME", help="Such as 2031-06-30T08:00. UTC, unless it says."),
]
SHOWN = 100  # in a table, unless a limit is given
COLUMNS: dict[str, Column] = {
    "At (UTC)": lambda one: in_utc(one["at"]),
    "Person": lambda one: who(one) or one["outcome"],
    "Camera": lambda one: one["camera"] or one["key_label"],
    "Why no name": lambda one: None if one["person"] else one["reason"],
    "Id": "id",
}


@commands.command("list")
@connected()
def list_sightings(
    api: Api,
    person: Annotated[str | None, Option(help="Only this person's.")] = None,
    unknown: Annotated[bool, Option("--unknown", help="Only those without a name.")] = False,
    outcome: Annotated[
        Literal["named", "unknown", "unclear"] | None, Option(help="Only those with this outcome.")
    ] = None,
    camera: Annotated[str | None, Option(help="Only this camera's.")] = None,
    since: Time = None,
    before: Time = None,
    limit: Annotated[
        int | None, Option(min=1, help=f"Default: {SHOWN} in a table, and otherwise all.")
    ] = None,
    out: Annotated[
        Path | None, Option(dir_okay=False, callback=ending_in(".csv"), help="Write this CSV file.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List sightings, newest first."""
    search = given(
        person=person, unknown=unknown, outcome=outcome, camera=camera, since=since, before=before
    )
    if out and (as_json or limit):
        raise BadParameter("--out cannot go with --json or --limit")
    if out:
        api.save("/sightings/export", out, **search)
    elif as_json or limit:
        output.print_list(api.items("/sightings", limit, **search), COLUMNS, as_json)
    else:
        newest = api.get("/sightings", limit=SHOWN, **search)
        output.print_list(newest["items"], COLUMNS, False)
        if newest["next_cursor"]:
            tell(f"These are the newest {SHOWN}. For more, give --limit, --json or --out.")
        elif not newest["items"]:
            tell("None were found. A gallery has a log only after `galleries keep-sightings`.")


@commands.command()
@connected()
def correct(
    api: Api,
    id: UUID,
    person: Annotated[str | None, Argument(help="Who it really was.")] = None,
    nobody: Annotated[bool, Option("--nobody", help="It was nobody enrolled.")] = False,
) -> None:
    """Correct a sighting. No face is enrolled or moved."""
    if (person is None) != nobody:
        raise BadParameter("give either PERSON or --nobody")
    api.patch(f"/sightings/{id}", person=person)


@commands.command()
@connected()
def crop(
    api: Api, id: UUID, file: Annotated[Path, Argument(dir_okay=False, callback=JPEG)]
) -> None:
    """Write an unknown visitor's face as a JPEG."""
    api.save(f"/sightings/{id}/crop", file)


@commands.command()
@connected()
def forget(api: Api, id: UUID) -> None:
    """Erase a sighting for good."""
    api.delete(f"/sightings/{id}")
