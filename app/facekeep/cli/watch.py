"""facekeep watch"""

import base64
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from facekeep.cli import cameras, common, connection, listings
from facekeep.cli.recogniser import Answer
from facekeep.names import clean_text
from facekeep.settings import unquoted

if TYPE_CHECKING:
    from facekeep.cameras.feed import Feed, FeedState
    from facekeep.cli.remote import Remote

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
    key: connection.Key = None,
    camera: Annotated[
        str | None, Option(help="Its name in the log. Default: from its address.")
    ] = None,
    quiet: Annotated[bool, Option("--quiet", help="Print no names, as under a log.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print a line of JSON for each event.")] = False,
    gallery: connection.Gallery = None,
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
    from facekeep.cli.remote import connect

    options = Options(aspect_ratio=aspect_ratio, rotation=rotation or 0, fingerprint=fingerprint)
    orders = options.checked().orders(unquoted(source), Trust(ca_file, verify=not insecure))
    name = clean_text(camera, "camera") or orders.source.default_name
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with connect(url, key, gallery, None, ANSWER_SECONDS) as remote, suppress(KeyboardInterrupt):
        _check(remote)
        with closing(Feed(orders, partial(_tell_of_camera, name))) as feed:
            ignored: set[str] = set()
            for answer in _follow(remote, feed, name):
                for event in answer["events"] if not quiet else ():
                    _print(event, name, as_json)
                for place in (one for one in answer["ignored"] if one["kind"] not in ignored):
                    ignored.add(place["kind"])
                    _tell("Ignoring a {kind} at {box[x]},{box[y]}.".format(**place))


def _check(remote: "Remote") -> None:
    """A wrong key shows at once, even if the camera is away."""
    from facekeep.cli.remote import RemoteError

    try:
        remote.call("GET", "me", {})
    except RemoteError as error:
        if error.code in FATAL:
            raise


def _follow(remote: "Remote", feed: "Feed", camera: str) -> Iterator[Answer]:
    """The service's answer to each few frames."""
    from facekeep.cli.remote import RemoteError
    from facekeep.vision.crops import to_jpeg

    state: list[bytes] = []
    trouble = ""
    while True:
        if not (frames := feed.take(1)):
            continue
        times = [frame.at for frame in frames]
        images = [to_jpeg(frame.pixels, JPEG_QUALITY) for frame in frames]
        try:
            files = {"image": images, "state": state}
            answer = remote.call("POST", "track/live", files, at=times, camera=camera)
        except RemoteError as error:
            if error.details.get("stale"):
                state = []
            elif error.code in FATAL:
                raise
            elif trouble != error.code:
                trouble = error.code
                _tell(f"{str(error).rstrip('.')}. Trying again.")
            time.sleep(RETRY_SECONDS)
            continue
        if trouble:
            _tell("The service answers again.")
        state, trouble = [base64.b64decode(answer["state"])], ""
        feed.attend(bool(answer["tracks"]) or answer["pending"])
        yield answer


def _print(event: Answer, camera: str, as_json: bool) -> None:
    at = datetime.now(UTC).isoformat(timespec="seconds")
    if as_json:
        print(common.as_json({"at": at, "camera": camera} | event), flush=True)
    else:
        correction = [f"(was {event['corrects']})"] if event["corrects"] else []
        print(at, listings.who(event) or event["outcome"], *correction, sep="  ", flush=True)


def _tell_of_camera(camera: str, state: "FeedState") -> None:
    if fault := state.fault:
        advice = (
            f" To trust it, give --fingerprint {fault.fingerprint}" if fault.fingerprint else ""
        )
        _tell(f"No picture from {camera}. {fault.message}{advice}")
    elif state.size:
        _tell("Watching {}, at {}×{}.".format(camera, *state.size))


def _tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
