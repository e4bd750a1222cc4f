"""facekeep watch"""

import signal
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
from typer import Argument, Option

from facekeep.cli import cameras, output
from facekeep.cli.commands import Gallery, Key
from facekeep.cli.connection import remote
from facekeep.cli.output import Answer, tell
from facekeep.client import ApiError, Client, Stream
from facekeep.client.answers import LiveTracks
from facekeep.names import clean_text

if TYPE_CHECKING:
    from facekeep.cameras.feed import Feed, FeedState

FATAL = {"unauthorized", "forbidden", "not_found", "invalid_input"}  # waiting would not help
ANSWER_SECONDS, RETRY_SECONDS = 10, 1
JPEG_QUALITY = 90


def watch(
    source: Annotated[
        str,
        Argument(
            envvar="FACEKEEP_SOURCE",
            help="An rtsp:// or http:// address, or a webcam such as 0.",
        ),
    ],
    url: Annotated[
        str, Option(envvar="FACEKEEP_URL", help="The service's address.")
    ] = "http://127.0.0.1:8000",
    key: Key = None,
    camera: Annotated[
        str | None, Option(help="Its name in the log. Default: from its address.")
    ] = None,
    quiet: Annotated[bool, Option("--quiet", help="Print no names, as under a log.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print a line of JSON for each event.")] = False,
    gallery: Gallery = None,
    ca_file: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="The camera's own certificate, or its issuer's."),
    ] = None,
    insecure: Annotated[
        bool, Option("--insecure", help="Do not check the camera's certificate.")
    ] = False,
    fingerprint: cameras.Fingerprint = None,
    aspect_ratio: cameras.AspectRatio = None,
    rotation: cameras.Rotation = None,
) -> None:
    """Follow a camera that the service cannot reach. It needs no weights, and no database."""
    from facekeep.cameras.certificates import Trust
    from facekeep.cameras.feed import Feed
    from facekeep.cameras.options import Options
    from facekeep.settings import unquoted

    options = Options(aspect_ratio=aspect_ratio, rotation=rotation or 0, fingerprint=fingerprint)
    orders = options.checked().orders(unquoted(source), Trust(ca_file, verify=not insecure))
    name = clean_text(camera, "camera") or orders.source.default_name
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    client = remote(url, key, gallery=gallery, timeout=ANSWER_SECONDS, patience=0)
    with client, suppress(KeyboardInterrupt):
        _check(client)
        with closing(Feed(orders, partial(_tell_of_camera, name))) as feed:
            ignored: set[str] = set()
            for answer in _follow(client.stream(camera=name), feed):
                for event in answer.events if not quiet else ():
                    _print(msgspec.to_builtins(event), name, as_json)
                for place in (one for one in answer.ignored if one.kind not in ignored):
                    ignored.add(place.kind)
                    tell(f"Ignoring a {place.kind} at {place.box.x},{place.box.y}.")


def _check(client: Client) -> None:
    """A wrong key shows at once, even if the camera is away."""
    try:
        client.request("GET", "/me", {"gallery": client.gallery})
    except ApiError as error:
        if error.code in FATAL:
            raise


def _follow(stream: Stream, feed: "Feed") -> Iterator[LiveTracks]:
    """The service's answer to each few frames."""
    from facekeep.vision.crops import to_jpeg

    trouble = ""
    while True:
        if not (frames := feed.take(1)):
            continue
        images = (to_jpeg(frame.pixels, JPEG_QUALITY) for frame in frames)
        try:
            answer = stream.send(*images, times=[frame.at for frame in frames])
        except ApiError as error:
            if error.code in FATAL:
                raise
            if trouble != error.code:
                trouble = error.code
                tell(f"{str(error).rstrip('.')}. Trying again.")
            time.sleep(RETRY_SECONDS)
            continue
        if trouble:
            tell("The service answers again.")
        trouble = ""
        feed.attend(bool(answer.tracks) or answer.pending)
        yield answer


def _print(event: Answer, camera: str, as_json: bool) -> None:
    at = datetime.now(UTC).isoformat(timespec="seconds")
    if as_json:
        print(output.as_json({"at": at, "camera": camera} | event), flush=True)
    else:
        correction = [f"(was {event['corrects']})"] if event["corrects"] else []
        print(at, output.who(event) or event["outcome"], *correction, sep="  ", flush=True)


def _tell_of_camera(camera: str, state: "FeedState") -> None:
    if fault := state.fault:
        advice = (
            f" To trust it, give --fingerprint {fault.fingerprint}" if fault.fingerprint else ""
        )
        tell(f"No picture from {camera}. {fault.message}{advice}")
    elif state.size:
        tell("Watching {}, at {}×{}.".format(camera, *state.size))
