"""The API that a command calls: a running service's, or else this machine's own database's."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from typer import BadParameter

from facekeep import memory
from facekeep.cli import output
from facekeep.cli.output import Answer
from facekeep.client import ApiError, Client
from facekeep.client.bodies import Fields
from facekeep.errors import ConflictError, FacekeepError, NotFoundError
from facekeep.names import DEFAULT_GALLERY

if TYPE_CHECKING:
    from facekeep.cli.local import Local

T = TypeVar("T")
REFUSALS = (FacekeepError, ApiError)  # both have a `code` and `details`
POLL_SECONDS = 0.25


def remote(url: str, key: str | None, **options: Any) -> Client:
    if not (key := key or os.environ.get("FACEKEEP_KEY")):
        raise BadParameter("--url needs a key: set FACEKEEP_KEY, or give --key")
    try:
        return Client(url, key, **options)
    except ValueError as error:
        raise BadParameter(str(error)) from error


@dataclass
class Api:
    """It opens nothing until it is first used. Each call is about `gallery`, if there is one."""

    url: str | None
    key: str | None = field(repr=False)
    gallery: str | None
    stack: ExitStack
    create: bool = False  # or else the database and the gallery must be there
    trial: bool = False  # no database here reads as an empty one, and none is made

    @cached_property
    def local(self) -> "Local | None":
        """For work that is better done without an upload. None with `url`."""
        if self.url:
            return None
        with memory.loading():
            from facekeep.cli.local import opened

        gallery = self.gallery or DEFAULT_GALLERY
        return self.stack.enter_context(opened(gallery, create=self.create, trial=self.trial))

    @cached_property
    def client(self) -> Client:
        if self.local:
            return self.stack.enter_context(self.local.client())
        client = self.stack.enter_context(remote(self.url or "", self.key))
        if self.gallery not in (None, DEFAULT_GALLERY) and not self.create:
            # Lists would take a mistyped gallery for an empty one.
            own = client.request("GET", "/me", {"gallery": self.gallery})["galleries"]
            if not own and self.gallery not in gallery_names(client):
                raise NotFoundError(f"There is no gallery {self.gallery}.")
        return client

    @property
    def place(self) -> str:
        """For a question before something is erased."""
        gallery = f" from gallery {self.gallery}" if self.gallery else ""
        return gallery + (f" at {self.client.host}" if self.url else "")

    def call(
        self, method: str, path: str, query: Fields | None = None, body: Fields | None = None
    ) -> Any:
        return self.when_ready(lambda: self.client.request(method, path, self.query(query), body))

    def get(self, path: str, /, **query: object) -> Any:
        return self.call("GET", path, query)

    def post(self, path: str, /, **body: object) -> Any:
        return self.call("POST", path, body=body)

    def patch(self, path: str, /, **body: object) -> Any:
        return self.call("PATCH", path, body=body)

    def delete(self, path: str, /, **query: object) -> None:
        self.call("DELETE", path, query)

    def items(self, path: str, /, limit: int | None = None, **query: object) -> Iterator[Answer]:
        return self.client.items(path, self.query(query), limit)

    def save(self, path: str, file: Path, /, **query: object) -> None:
        with output.replacing(file) as partial, partial.open("wb") as out:
            self.client.download(path, out, self.query(query))

    def query(self, fields: Fields | None) -> Fields:
        return {"gallery": self.gallery, **(fields or {})}

    def when_ready(self, call: Callable[[], T]) -> T:
        """Sees a large gallery's templates built first, where `call` needs them."""
        while True:
            try:
                return call()
            except REFUSALS as error:
                if error.code != "not_ready" or "job" not in error.details:
                    raise
                job = error.details["job"]
            try:
                self.finish(job)
            except ApiError as error:
                if error.code != "forbidden":  # an identify key cannot see jobs, but can wait
                    raise

    def finish(self, job_id: object, feeding: Iterable[None] = ()) -> Answer:
        """Shows a job's progress until it is done. Without `url`, this process does the work."""
        job = self.get(path := f"/jobs/{job_id}")
        steps = self.local.steps(job["id"], feeding) if self.local else _pauses()
        with output.progress(job["kind"], job["total"]) as done:
            while job["state"] not in ("done", "failed"):
                next(steps, None)
                done((job := self.get(path))["processed"])
        if job["error"]:
            raise ConflictError(job["error"])
        return job


def gallery_names(client: Client) -> list[str]:
    return [one["name"] for one in client.request("GET", "/galleries")["items"]]


def _pauses() -> Iterator[None]:
    while True:
        time.sleep(POLL_SECONDS)
        yield
