"""facekeep cameras"""

import sys
from typing import Annotated, Any

from typer import Argument, BadParameter, Option, Typer, prompt

from facekeep.access.callers import OPERATOR
from facekeep.cli import common
from facekeep.cli.common import AsJson, GalleryName, Yes
from facekeep.names import DEFAULT_GALLERY
from facekeep.settings import unquoted

commands = Typer(
    help="Add, list and change the cameras that the service runs.", no_args_is_help=True
)
ADDRESS = "Such as rtsp://user:password@host/path. With -, it is asked for, and so stays out of ps."
AREA = "x,y,width,height, in shares of the picture such as 0.5,0,0.5,1. Repeatable; or none."
Watch = Annotated[list[str] | None, Option("--watch", help=f"An area to watch: {AREA}")]
Ignore = Annotated[list[str] | None, Option("--ignore", help=f"An area to ignore: {AREA}")]
MinFace = Annotated[int | None, Option(help="Ignore faces under so many pixels.")]
AspectRatio = Annotated[str | None, Option(help="Such as 16:9, if the picture arrives squeezed.")]
Rotation = Annotated[int | None, Option(help="Turn the picture clockwise: 0, 90, 180 or 270.")]
Fingerprint = Annotated[str | None, Option(help="Trust only the certificate with this SHA-256.")]
Live = Annotated[bool | None, Option(help="Name only faces that are live.")]
Enabled = Annotated[bool | None, Option("--on/--off", help="Switch the camera on or off.")]


@commands.command()
def add(
    name: str,
    source: Annotated[str, Argument(envvar="FACEKEEP_SOURCE", help=ADDRESS)] = "-",
    watch: Watch = None,
    ignore: Ignore = None,
    min_face: MinFace = None,
    aspect_ratio: AspectRatio = None,
    rotation: Rotation = None,
    fingerprint: Fingerprint = None,
    require_liveness: Live = None,
    enabled: Enabled = None,
    gallery: GalleryName = DEFAULT_GALLERY,
) -> None:
    """Add a camera. The service connects to it at once, or when it starts."""
    from facekeep.cameras import management

    fields = _fields(source, watch, ignore, name=name, enabled=enabled, min_face=min_face)
    fields |= _given(
        aspect_ratio=aspect_ratio,
        rotation=rotation,
        fingerprint=fingerprint,
        require_liveness=require_liveness,
    )
    with common.scope(gallery, create=True) as scope:
        management.add(scope, fields)
    print("The camera is added. `facekeep cameras list` shows how it is doing.")


@commands.command("set")
def change(
    name: str,
    source: Annotated[str | None, Option(help=ADDRESS)] = None,
    rename: Annotated[str | None, Option(help="Its new name.")] = None,
    watch: Watch = None,
    ignore: Ignore = None,
    min_face: MinFace = None,
    aspect_ratio: AspectRatio = None,
    rotation: Rotation = None,
    fingerprint: Fingerprint = None,
    require_liveness: Live = None,
    enabled: Enabled = None,
    gallery: GalleryName = DEFAULT_GALLERY,
) -> None:
    """Change a camera, and have the service connect anew. What is left out stays as it is."""
    from facekeep.cameras import management

    fields = _fields(source, watch, ignore, name=rename, enabled=enabled, min_face=min_face)
    fields |= _given(
        aspect_ratio=aspect_ratio,
        rotation=rotation,
        fingerprint=fingerprint,
        require_liveness=require_liveness,
    )
    with common.scope(gallery) as scope:
        management.change(scope, name, fields)


@commands.command("list")
def list_cameras(
    gallery: Annotated[str | None, Option("--gallery", "-g", help="Default: all.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the cameras, and how each is doing."""
    from facekeep.cameras import management

    with common.database() as database:
        every = [management.described(one) for one in management.every(database, OPERATOR, gallery)]
    if as_json:
        common.print_json(every)
    else:
        headings = ("Name", "Gallery", "Source", "Status", "Frames/s", "Last frame", "Error")
        common.print_table(headings, map(_row, every))


@commands.command()
def remove(name: str, gallery: GalleryName = DEFAULT_GALLERY, yes: Yes = False) -> None:
    """Remove a camera. Its sightings stay in the log."""
    from facekeep.cameras import management

    common.confirm(f"Remove the camera {name}, with its address and areas?", yes)
    with common.scope(gallery) as scope:
        management.remove(scope, name)


def _row(camera: dict[str, Any]) -> list[object]:
    last, error = camera["last_frame_at"], camera["last_error"]
    if offered := camera["offered_fingerprint"]:
        error += f" To trust it, set --fingerprint {offered}"
    first = (camera[field] for field in ("name", "gallery", "source", "status", "frame_rate"))
    return [*first, last and last.isoformat(timespec="seconds"), error]


def _fields(
    source: str | None, watch: list[str] | None, ignore: list[str] | None, **others: object
) -> dict[str, Any]:
    if source == "-":
        asking = sys.stdin.isatty()
        source = prompt("The camera's address", hide_input=True) if asking else sys.stdin.readline()
    areas = {"watch_areas": _areas(watch), "ignore_areas": _areas(ignore)}
    return _given(source=source and unquoted(source), **areas, **others)


def _given(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _areas(texts: list[str] | None) -> list[dict[str, float]] | None:
    if not texts:
        return None
    try:
        numbers = (map(float, text.split(",")) for text in texts if text != "none")
        return [dict(zip(("x", "y", "width", "height"), one, strict=True)) for one in numbers]
    except ValueError as error:
        raise BadParameter("an area is four numbers, such as 0.5,0,0.5,1") from error
