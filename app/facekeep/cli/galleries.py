"""facekeep galleries"""

from typing import Annotated

from typer import Argument, Option

from facekeep.cli import output
from facekeep.cli.commands import connected, group
from facekeep.cli.connection import Api
from facekeep.cli.options import AsJson, Yes, ask_first
from facekeep.cli.output import Column
from facekeep.client.connection import segment
from facekeep.names import BackendName

commands = group("List, configure and erase galleries.")
YesOrNo = Annotated[bool, Argument(help="yes or no.")]
COLUMNS: dict[str, Column] = {
    "Name": "name",
    "People": "people",
    "Faces": "faces",
    "Stranger rate": "stranger_rate",
    "Backend": "backend",
    "Model": "model",
}


def _path(name: str) -> str:
    return f"/galleries/{segment(name)}"


@commands.command("list")
@connected(None)
def list_galleries(api: Api, as_json: AsJson = False) -> None:
    """List galleries."""
    output.print_list(api.get("/galleries")["items"], COLUMNS, as_json)


@commands.command()
@connected(None)
def show(api: Api, name: str) -> None:
    """Print a gallery's settings and calibration, as JSON."""
    output.print_json(api.get(_path(name)))


@commands.command()
@connected(None, create=True)
def add(
    api: Api,
    name: str,
    backend: Annotated[BackendName | None, Option(help="Default: the first that is on.")] = None,
) -> None:
    """Make an empty gallery."""
    api.post("/galleries", name=name, backend=backend)


@commands.command("set")
@connected(None, create=True)
def configure(
    api: Api,
    name: str,
    stranger_rate: Annotated[float, Argument(help="The share of strangers that may be named.")],
) -> None:
    """Set a gallery's stranger rate, making the gallery if need be."""
    api.patch(_path(name), stranger_rate=stranger_rate)


@commands.command()
@connected(None, create=True)
def share_metadata(api: Api, name: str, shared: YesOrNo) -> None:
    """Say whether identify-only keys get the metadata of the person whom they match."""
    api.patch(_path(name), share_metadata=shared)


@commands.command()
@connected(None, create=True)
def keep_sightings(
    api: Api,
    name: str,
    days: Annotated[int, Argument(min=0, help="0 switches the log off, and erases it.")],
    unknown_faces: Annotated[
        bool | None, Option(help="Also keep unknown visitors' faces, for the inbox.")
    ] = None,
) -> None:
    """Keep a log of who was seen."""
    api.patch(_path(name), keep_sightings_days=days, keep_unknown_faces=unknown_faces)


@commands.command()
@connected(None, create=True)
def event_pictures(api: Api, name: str, kept: YesOrNo) -> None:
    """Say whether alerts have a picture, which is kept for a day."""
    api.patch(_path(name), event_pictures=kept)


@commands.command()
@connected(None, create=True)
def require_liveness(api: Api, name: str, required: YesOrNo) -> None:
    """Say whether every face must be checked for liveness."""
    api.patch(_path(name), require_liveness=required)


@commands.command()
@connected(None, create=True)
def time_zone(
    api: Api, name: str, zone: Annotated[str, Argument(help="Such as Europe/Berlin.")]
) -> None:
    """Set the time zone in which attendance counts its days."""
    api.patch(_path(name), time_zone=zone)


@commands.command()
@connected(None)
def erase(api: Api, name: str, yes: Yes = False) -> None:
    """Erase a gallery and everyone in it for good."""
    ask_first(f"Erase gallery {name} and everyone in it{api.place}?", yes)
    api.delete(_path(name))
