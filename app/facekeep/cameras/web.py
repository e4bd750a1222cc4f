"""Opens an HTTP stream, or polls a snapshot address. FFmpeg gets only the bytes."""

import io
import time
from collections.abc import Iterator
from contextlib import closing
from typing import BinaryIO, cast
from urllib.parse import unquote

import httpx
from av.container import InputContainer

from facekeep.cameras import faults
from facekeep.cameras.faults import CameraLostError, Cause, Fault
from facekeep.cameras.sources import SILENT_SECONDS, Source
from facekeep.video.containers import INTERVAL, SAFE, open_container

OPTIONS = SAFE | {"analyzeduration": "500000", "fpsprobesize": "0"}
SNAPSHOTS = ("jpeg_pipe", "mjpeg")  # FFmpeg's names for a bare JPEG
MOST_REDIRECTS = 3
TIMEOUT = httpx.Timeout(SILENT_SECONDS, read=12)  # a fragment of MP4 may take that long to film


def containers(source: Source) -> Iterator[InputContainer]:
    """One for a stream, and one after another for snapshots."""
    verify = source.trust.context()
    with httpx.Client(verify=verify, trust_env=False, timeout=TIMEOUT) as client:
        while True:
            asked = time.monotonic()
            with (
                closing(_get(client, source)) as response,
                open_container(cast(BinaryIO, _Body(response)), OPTIONS) as container,
            ):
                kind = container.format.name
                yield container
            if kind not in SNAPSHOTS:
                return
            time.sleep(max(0, asked + INTERVAL - time.monotonic()))


def _get(client: httpx.Client, source: Source) -> httpx.Response:
    """Logs in as the camera asks, and follows it within its own host, but never out of TLS."""
    url = source.url
    first = httpx.URL(url._replace(netloc=url.netloc.rpartition("@")[2]).geturl())
    request = client.build_request("GET", first)
    for _ in range(MOST_REDIRECTS + 2):
        response = client.send(request, stream=True)
        if response.is_success:
            return response
        response.close()
        if response.status_code == httpx.codes.UNAUTHORIZED and url.username and not client.auth:
            digest = "digest" in response.headers.get("www-authenticate", "").lower()
            login = unquote(url.username), unquote(url.password or "")
            client.auth = httpx.DigestAuth(*login) if digest else httpx.BasicAuth(*login)
        elif response.next_request:
            request = client.build_request("GET", response.next_request.url)
            if request.url.host != first.host or request.url.scheme not in (first.scheme, "https"):
                break
        else:
            raise CameraLostError(_refusal(response.status_code))
    raise CameraLostError(faults.REDIRECTED)


def _refusal(status: int) -> Fault:
    known = {401: faults.WRONG_LOGIN, 403: faults.WRONG_LOGIN, 404: faults.WRONG_PATH}
    return known.get(status, Fault(Cause.UNREACHABLE, f"It answers with HTTP status {status}."))


class _Body:
    """A response as a file that cannot seek, and that gives whatever has arrived."""

    def __init__(self, response: httpx.Response) -> None:
        self._chunks, self._rest = response.iter_bytes(), io.BytesIO()

    def read(self, size: int) -> bytes:
        if not (data := self._rest.read(size)):
            self._rest = io.BytesIO(next(self._chunks, b""))
            data = self._rest.read(size)
        return data
