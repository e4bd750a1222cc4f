"""facekeep cameras"""

import base64
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

from facekeep.cli import output
from facekeep.cli.commands import AnyGallery, connected, group
from facekeep.cli.connection import Api
from facekeep.cli.options import JPEG, AsJson, Yes, ask_first, given, secret_address
from facekeep.cli.output import Answer, Column, in_utc, who
from facekeep.client.connection import segment

commands = group("Add, list and change the cameras that the service runs.")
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
Source = Annotated[str, Argument(envvar="FACEKEEP_SOURCE", help=ADDRESS)]
Picture = Annotated[
    Path | None, Option(dir_okay=False, callback=JPEG, help="Write the picture here, as a JPEG.")
]


def _error(camera: Answer) -> str | None:
    offered = camera["offered_fingerprint"]
    advice = f" To trust it, set --fingerprint {offered}" if offered else ""
    return camera["last_error"] and camera["last_error"] + advice


COLUMNS: dict[str, Column] = {
    "Name": "name",
    "Gallery": "gallery",
    "Source": "source",
    "Status": "status",
    "Frames/s": "frame_rate",
    "Last frame (UTC)": lambda camera: in_utc(camera["last_frame_at"]),
    "Error": _error,
}


@commands.command()
@connected(create=True)
def add(
    api: Api,
    name: str,
    source: Source = "-",
    watch: Watch = None,
    ignore: Ignore = None,
    min_face: MinFace = None,
    aspect_ratio: AspectRatio = None,
    rotation: Rotation = None,
    fingerprint: Fingerprint = None,
    require_liveness: Live = None,
    enabled: Enabled = None,
) -> None:
    """Add a camera. The service connects to it at once, or when it starts."""
    fields = _fields(source, watch, ignore, name=name, enabled=enabled, min_face=min_face)
    fields |= given(aspect_ratio=aspect_ratio, rotation=rotation, fingerprint=fingerprint)
    api.post("/cameras", **fields, **given(require_liveness=require_liveness))
    print("The camera is added. `facekeep cameras list` shows how it is doing.")


@commands.command("set")
@connected()
def change(
    api: Api,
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
) -> None:
    """Change a camera, and have the service connect anew. What is left out stays as it is."""
    fields = _fields(source, watch, ignore, name=rename, enabled=enabled, min_face=min_face)
    fields |= given(aspect_ratio=aspect_ratio, rotation=rotation, fingerprint=fingerprint)
    api.patch(f"/cameras/{segment(name)}", **fields, **given(require_liveness=require_liveness))


@commands.command("list")
@connected(AnyGallery)
def list_cameras(api: Api, as_json: AsJson = False) -> None:
    """List the cameras, and how each is doing."""
    output.print_list(api.get("/cameras")["items"], COLUMNS, as_json)


@commands.command("test")
@connected()
def try_out(
    api: Api, source: Source = "-", fingerprint: Fingerprint = None, out: Picture = None
) -> None:
    """Connect to an address once, and say who is in view. No camera is added."""
    _show(api.post("/cameras/test", **_fields(source, None, None, fingerprint=fingerprint)), out)


@commands.command()
@connected()
def look(api: Api, name: str, out: Picture = None) -> None:
    """Say who is in a camera's view now."""
    _show(api.get(f"/cameras/{segment(name)}/picture"), out)


@commands.command()
@connected()
def remove(api: Api, name: str, yes: Yes = False) -> None:
    """Remove a camera. Its sightings stay in the log."""
    ask_first(f"Remove the camera {name}{api.place}, with its address and areas?", yes)
    api.delete(f"/cameras/{segment(name)}")


def _show(picture: Answer, out: Path | None) -> None:
    seen = "; ".join(who(face) or face["outcome"] for face in picture["faces"]) or "nobody"
    print(f"The picture has {picture['width']}×{picture['height']} pixels. In view: {seen}.")
    if out:
        with output.replacing(out) as file:
            file.write_bytes(base64.b64decode(picture["image"]))


def _fields(
    source: str | None, watch: list[str] | None, ignore: list[str] | None, **others: object
) -> dict[str, Any]:
    from facekeep.settings import unquoted

    areas = {"watch_areas": _areas(watch), "ignore_areas": _areas(ignore)}
    return given(source=source and unquoted(secret_address(source)), **areas, **others)


def _areas(texts: list[str] | None) -> list[dict[str, float]] | None:
    if not texts:
        return None
    try:
        numbers = (map(float, text.split(",")) for text in texts if text != "none")
        return [dict(zip(("x", "y", "width", "height"), one, strict=True)) for one in numbers]
    except ValueError as error:
        raise BadParameter("an area is four numbers, such as 0.5,0,0.5,1") from error
