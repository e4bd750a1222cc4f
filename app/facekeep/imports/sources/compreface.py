"""The subjects and photos of a running CompreFace."""

from functools import partial
from itertools import count
from typing import Any
from urllib.parse import quote

import httpx

from facekeep.errors import InvalidInputError, NotFoundError
from facekeep.imports.sources.entries import Entry

PAGE_SIZE = 500


def connect(url: str, key: str) -> httpx.Client:
    if not url.startswith(("http://", "https://")) or not key.isascii():
        raise InvalidInputError(
            "Give CompreFace's address, such as http://localhost:8000, and key."
        )
    base = f"{url.rstrip('/').removesuffix('/api/v1')}/api/v1/recognition"
    return httpx.Client(base_url=base, headers={"x-api-key": key.strip()}, timeout=60)


def subjects(client: httpx.Client) -> list[str]:
    return _json(client, "/subjects", "subjects")["subjects"]


def entries(client: httpx.Client) -> list[Entry]:
    owners: dict[str, str] = {}
    for page in count():
        listing = _json(client, f"/faces?page={page}&size={PAGE_SIZE}", "faces")
        owners |= {face["image_id"]: face["subject"] for face in listing["faces"]}
        if page + 1 >= listing["total_pages"]:
            break
    if len(owners) < listing["total_elements"]:
        raise InvalidInputError("CompreFace's photos changed while they were listed. Try again.")
    return [Entry(f"{name}/{id}", name, partial(_photo, client, id)) for id, name in owners.items()]


def _photo(client: httpx.Client, image_id: str) -> bytes:
    if data := _get(client, f"/faces/{quote(image_id, safe='')}/img").content:
        return data
    raise NotFoundError("CompreFace did not keep this photo. Enrol it again from the original.")


def _json(client: httpx.Client, path: str, field: str) -> dict[str, Any]:
    try:
        answer = _get(client, path).json()
        iter(answer[field])
    except (ValueError, KeyError, TypeError) as error:
        raise InvalidInputError(f"{client.base_url} does not answer as CompreFace does.") from error
    return answer


def _get(client: httpx.Client, path: str) -> httpx.Response:
    try:
        response = client.get(path)
    except httpx.HTTPError as error:
        raise InvalidInputError(f"Cannot reach CompreFace: {error}") from error
    if not response.is_success:
        raise InvalidInputError(
            f"CompreFace answered {response.status_code}. "
            "Check its address, and that the key is its recognition service's."
        )
    return response
