"""Brings the records of archive version 1, which knew only FaceNet and rsc, up to version 2."""

from collections.abc import Iterable, Iterator
from typing import Any


def upgraded(records: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    model = None
    for record in records:
        if record["type"] == "gallery":
            model = record["model"]
            record |= {"backend": "facenet", "models": {model: "facenet"} if model else {}}
        elif record["type"] == "face":
            embedded = {key: record[key] for key in ("threshold", "rival_id")}
            embedded |= {"vector": record["embedding"], "settled": True}
            record |= {
                "landmarks": None,
                "embeddings": {model: embedded} if embedded["vector"] else {},
            }
        yield record
