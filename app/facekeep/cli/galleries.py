"""facekeep galleries"""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option, Typer

from facekeep.access.callers import OPERATOR
from facekeep.cli import common
from facekeep.cli.common import AsJson, Yes
from facekeep.events import sighting_log
from facekeep.maintenance import galleries

commands = Typer(help="List, configure and erase galleries.", no_args_is_help=True)


@commands.command("list")
def list_galleries(as_json: AsJson = False) -> None:
    """List galleries."""
    with common.database() as database:
        every = galleries.reached(database, OPERATOR)
    if as_json:
        kept = ({"faces": g.named_faces, "spaces": [s.model for s in g.spaces]} for g in every)
        common.print_json([asdict(g) | models for g, models in zip(every, kept, strict=True)])
    else:
        rows = (
            (g.name, g.people, g.named_faces, g.stranger_rate, g.backend, g.model) for g in every
        )
        common.print_table(("Name", "People", "Faces", "Stranger rate", "Backend", "Model"), rows)


@commands.command("set")
def configure(
    name: str,
    stranger_rate: Annotated[float, Argument(help="The share of strangers that may be named.")],
) -> None:
    """Set a gallery's stranger rate, making the gallery if need be."""
    with common.scope(name, create=True) as scope:
        galleries.set_stranger_rate(scope, stranger_rate)


@commands.command()
def share_metadata(name: str, shared: Annotated[bool, Argument(help="yes or no.")]) -> None:
    """Say whether identify-only keys get the metadata of the person whom they match."""
    with common.scope(name, create=True) as scope:
        galleries.share_metadata(scope, shared)


@commands.command()
def keep_sightings(
    name: str,
    days: Annotated[int, Argument(min=0, help="0 switches the log off, and erases it.")],
    unknown_faces: Annotated[
        bool | None, Option(help="Also keep unknown visitors' faces, for the inbox.")
    ] = None,
) -> None:
    """Keep a log of who was seen."""
    with common.scope(name, create=True) as scope:
        sighting_log.configure(scope, days, unknown_faces)


@commands.command()
def require_liveness(name: str, required: Annotated[bool, Argument(help="yes or no.")]) -> None:
    """Say whether every face must be checked for liveness."""
    with common.scope(name, create=True) as scope:
        galleries.require_liveness(scope, required)


@commands.command()
def time_zone(name: str, zone: Annotated[str, Argument(help="Such as Europe/Berlin.")]) -> None:
    """Set the time zone in which attendance counts its days."""
    with common.scope(name, create=True) as scope:
        galleries.set_time_zone(scope, zone)


@commands.command()
def erase(name: str, yes: Yes = False) -> None:
    """Erase a gallery and everyone in it for good."""
    common.confirm(f"Erase gallery {name} and everyone in it?", yes)
    with common.scope(name) as scope:
        galleries.erase(scope)
