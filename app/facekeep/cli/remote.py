"""Puts a command's questions to a running service."""

import base64
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx
from typer import BadParameter

from facekeep.cli.recogniser import Answer, GroupingPart
from facekeep.errors import FacekeepError, TooLargeError

CLIP_BYTES = 128 * 2**20  # the service would refuse more, but only once some of it had been sent
TRIES, PAUSE_SECONDS = 60, 1  # while the service says that it is busy


class RemoteError(FacekeepError):
    """The service's refusal, with its code."""

    def __init__(self, message: str, code: str, **details: Any) -> None:
        super().__init__(message, **details)
        vars(self)["code"] = code


@contextmanager
def connect(
    url: str, key: str | None, gallery: str | None, backend: str | None, seconds: float = 600
) -> Iterator["Remote"]:
    if not key:
        raise BadParameter("--url needs a key: set FACEKEEP_KEY, or give --key")
    if not re.fullmatch(r"[ -~]+", key := key.strip()):
        raise BadParameter("the key has a character that no key has, such as a curly quote")
    if not re.match(r"https?://[^/\s]", url):
        raise BadParameter("--url must look like http://host:8000")
    options = {
        name: value for name, value in {"gallery": gallery, "backend": backend}.items() if value
    }
    try:
        client = httpx.Client(
            base_url=url, headers={"X-API-Key": key}, timeout=httpx.Timeout(seconds, connect=10)
        )
    except httpx.InvalidURL as error:
        raise BadParameter(f"--url: {error}") from error
    with client:
        yield Remote(client, options)


class Remote:
    at_once = 4

    def __init__(self, client: httpx.Client, options: dict[str, str]) -> None:
        self._client, self._options, self._has_answered = client, options, False

    def identify(self, photo: bytes, face: str | None) -> Answer:
        return {
            "faces": self.post("identify", {"image": [photo]}, face=face, sighting=False)["faces"]
        }

    def track(self, clip: Path) -> Answer:
        if clip.stat().st_size > CLIP_BYTES:
            raise TooLargeError(f"The clip is over {CLIP_BYTES // 2**20} MiB. Send it in parts.")
        return {
            "tracks": self.post("track", {"video": [clip.read_bytes()]}, sighting=False)["tracks"]
        }

    def analyse(self, photos: Sequence[bytes]) -> GroupingPart:
        answer = self.post("group/parts", {"image": photos}, crops=True)
        crops = [base64.b64decode(face["crop"]) for face in answer["faces"]]
        return GroupingPart(base64.b64decode(answer["part"]), crops)

    def group(self, parts: Sequence[bytes]) -> Answer:
        return self.post("group", {"part": parts})

    def post(self, path: str, files: dict[str, Sequence[bytes]], **fields: Any) -> Answer:
        """Waits while the service is busy, or while one that has answered before restarts."""
        for _ in range(TRIES - 1):
            try:
                return self.call("POST", path, files, **fields)
            except RemoteError as error:
                busy = error.details.get("status") == httpx.codes.SERVICE_UNAVAILABLE
                if not (busy or (error.code == "unreachable" and self._has_answered)):
                    raise
            time.sleep(PAUSE_SECONDS)
        return self.call("POST", path, files, **fields)

    def call(
        self, method: str, path: str, files: Mapping[str, Sequence[bytes]], **fields: Any
    ) -> Answer:
        parts = [(name, ("file", data)) for name, all_data in files.items() for data in all_data]
        given = {name: value for name, value in fields.items() if value is not None}
        host = self._client.base_url.netloc.decode()  # which leaves out any password
        try:
            response = self._client.request(
                method, path, params=self._options, files=parts, data=given
            )
        except httpx.HTTPError as error:
            raise RemoteError(f"Cannot reach {host}: {error}", "unreachable") from error
        try:
            answer = response.json()
            if response.is_success:
                self._has_answered = True
                return dict(answer)
            raise RemoteError(answer.pop("detail"), **answer)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            status = response.status_code
            code = "too_large" if status == httpx.codes.REQUEST_ENTITY_TOO_LARGE else "unreachable"
            message = f"{host} answered {status}, and not as Facekeep does."
            raise RemoteError(message, code, status=status) from error
