"""facekeep watch"""

import base64
import math
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from facekeep.cli import asking, common, listings
from facekeep.cli.asking import Answer
from facekeep.matching.visits import HOLD, POOR_HOLD
from facekeep.names import clean_text

if TYPE_CHECKING:
    from facekeep.cli.feed import Feed
    from facekeep.cli.remote import Remote

FATAL = {"unauthorized", "forbidden", "not_found", "invalid_input"}  # waiting would not help
ANSWER_SECONDS, RETRY_SECONDS = 10, 1
REMEMBERED_SECONDS = 30


def watch(
    source: Annotated[
        str,
        Argument(
            envvar="FACEKEEP_SOURCE",
            help="An rtsp:// address, an MJPEG stream's http:// address, or a webcam such as 0.",
        ),
    ],
    url: Annotated[
        str, Option(envvar="FACEKEEP_URL", help="The service's address.")
    ] = "http://127.0.0.1:8000",
    key: asking.Key = None,
    camera: Annotated[
        str | None, Option(help="Its name in the log. Default: from its address.")
    ] = None,
    quiet: Annotated[bool, Option("--quiet", help="Print no names, as under a log.")] = False,
    as_json: Annotated[
        bool, Option("--json", help="Print a line of JSON for each person.")
    ] = False,
    gallery: asking.Gallery = None,
    ca_file: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="The camera's own certificate, or its issuer's."),
    ] = None,
    insecure: Annotated[
        bool, Option("--insecure", help="Do not check the camera's certificate.")
    ] = False,
) -> None:
    """Follow a camera, and say who comes by. It needs no weights, and no database."""
    from facekeep.cli.feed import Feed
    from facekeep.cli.remote import connect
    from facekeep.vision.cameras import Camera
    from facekeep.vision.certificates import Trust

    device = replace(Camera.at(source), trust=Trust(ca_file, verify=not insecure))
    device = replace(device, name=clean_text(camera, "camera") or device.name)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with connect(url, key, gallery, None, ANSWER_SECONDS) as remote, suppress(KeyboardInterrupt):
        _check(remote)
        with closing(Feed(device, _tell)) as feed:
            news = _News()
            for tracks, now in _follow(remote, feed, device.name):
                for track in news.of(tracks, now) if not quiet else ():
                    _print(track, device.name, as_json)


def _check(remote: "Remote") -> None:
    """A wrong key shows at once, even if the camera is away."""
    from facekeep.cli.remote import RemoteError

    try:
        remote.call("GET", "me", {})
    except RemoteError as error:
        if error.code in FATAL:
            raise


def _follow(remote: "Remote", feed: "Feed", camera: str) -> Iterator[tuple[list[Answer], float]]:
    """The tracks in each few frames, and their time."""
    from facekeep.cli.remote import RemoteError

    state: list[bytes] = []
    trouble = ""
    while True:
        if not (frames := feed.take(1)):
            yield [], time.monotonic()
            continue
        times, images = zip(*frames, strict=True)
        try:
            files = {"image": images, "state": state}
            answer = remote.call("POST", "track/live", files, at=list(times), camera=camera)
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
        feed.faces_in_view = bool(answer["tracks"])
        yield answer["tracks"], times[-1]


class _News:
    """Tells of each person once, and of someone unknown only when no name is likely to come."""

    def __init__(self) -> None:
        self._told: dict[object, float] = {}  # by name or by track: when they were last seen
        self._unnamed: dict[int, tuple[Answer, float]] = {}  # and when to give up

    def of(self, tracks: list[Answer], now: float) -> Iterator[Answer]:
        self._told = {who: at for who, at in self._told.items() if now - at <= REMEMBERED_SECONDS}
        for track in tracks:
            who = track["person"] or track["id"]
            if track["person"]:
                self._unnamed = {
                    id: one for id, one in self._unnamed.items() if _is_other(one[0], track)
                }
                yield from [] if who in self._told else [track]
            elif who not in self._told:
                hold = (POOR_HOLD if track["flaws"] else HOLD).total_seconds()
                self._unnamed[who] = (
                    track,
                    min(now + hold, self._unnamed.get(who, (0, math.inf))[1]),
                )
                continue
            self._told[who] = now
        for id in [id for id, (_, due) in self._unnamed.items() if due <= now]:
            self._told[id] = now
            yield self._unnamed.pop(id)[0]


def _is_other(unknown: Answer, named: Answer) -> bool:
    """A poor face that has gone by the time that a name comes was most likely theirs."""
    return unknown["id"] != named["id"] and (not unknown["flaws"] or unknown["end"] >= named["end"])


def _print(track: Answer, camera: str, as_json: bool) -> None:
    at = datetime.now(UTC).isoformat(timespec="seconds")
    if as_json:
        told = {name: track[name] for name in ("person", "display_name", "confidence", "reason")}
        print(common.as_json({"at": at, "camera": camera} | told), flush=True)
    else:
        print(at, listings.who(track) or "unknown", sep="  ", flush=True)


def _tell(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
