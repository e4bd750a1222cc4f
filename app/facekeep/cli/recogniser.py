"""Who is in these files? It asks a service, or runs the networks in this process."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from facekeep.cli.connection import Api
from facekeep.cli.output import Answer
from facekeep.errors import TooLargeError
from facekeep.vision.inputs import MAX_CLIP_BYTES


@dataclass(frozen=True)
class GroupingPart:
    """Some photos, on their way to being grouped."""

    part: Any
    crops: list[bytes]  # of its faces, in order


class Recogniser(Protocol):
    at_once: int  # calls that are worth having under way

    def identify(self, photo: bytes, face: str | None) -> Answer: ...

    def track(self, clip: Path) -> Answer: ...

    def analyse(self, photos: Sequence[bytes]) -> GroupingPart: ...

    def group(self, parts: Sequence[Any]) -> Answer: ...


def recogniser(api: Api, backend: str | None, liveness: bool = False) -> Recogniser:
    """The local one uploads nothing, and so takes clips and folders of any size."""
    if not api.local:
        return _Remote(api, backend, liveness)
    from facekeep.cli.local_recogniser import LocalRecogniser

    return LocalRecogniser(api, api.local, backend, liveness)


class _Remote:
    at_once = 4

    def __init__(self, api: Api, backend: str | None, liveness: bool) -> None:
        self._client, self._query = api.client, api.query({"backend": backend})
        self._unlogged = {"sighting": False, "liveness": liveness}

    def identify(self, photo: bytes, face: str | None) -> Answer:
        return {"faces": self._ask("/identify", image=photo, face=face, **self._unlogged)["faces"]}

    def track(self, clip: Path) -> Answer:
        if clip.stat().st_size > MAX_CLIP_BYTES:  # the service would refuse it only once sent
            raise TooLargeError(
                f"The clip is over {MAX_CLIP_BYTES // 2**20} MiB. Send it in parts."
            )
        answer = self._ask("/track", video=clip.read_bytes(), **self._unlogged)
        return {"tracks": answer["tracks"], "ignored": answer["ignored"]}

    def analyse(self, photos: Sequence[bytes]) -> GroupingPart:
        answer = self._ask("/group/parts", image=list(photos), crops=True)
        crops = [base64.b64decode(face["crop"]) for face in answer["faces"]]
        return GroupingPart(base64.b64decode(answer["part"]), crops)

    def group(self, parts: Sequence[bytes]) -> Answer:
        return self._ask("/group", part=list(parts))

    def _ask(self, path: str, **body: object) -> Answer:
        """These change nothing, so one that a restart cuts off may be sent again."""
        return self._client.request("POST", path, self._query, body, repeatable=True)
