"""Enrols a command's files: by uploading them to a service, or in this process."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Protocol

from typer import BadParameter

from facekeep.cli import jobs, output
from facekeep.cli.connection import Api
from facekeep.cli.output import Answer
from facekeep.client.bodies import read
from facekeep.errors import FacekeepError, InvalidInputError
from facekeep.imports.sources.entries import Collection, Entry, looks_like_photo
from facekeep.imports.sources.layouts import Layout, Options
from facekeep.names import printable, storable

PART_FILES, PART_BYTES = 500, 32 * 2**20  # of one upload


class Importer(Protocol):
    """Gives the finished jobs with their files, as `jobs.with_files` does; or else previews."""

    def collections(self, collections: Sequence[Collection]) -> list[Answer]:
        """None is enrolled until it is clear whom the files of each one show."""

    def named(self, entries: Sequence[Entry]) -> list[Answer]:
        """Files that have their people already."""

    def clip(self, path: Path, person: str, at: float | None) -> int:
        """Gives the number of views."""


def importer(api: Api, options: Options, dry_run: bool) -> Importer:
    if not api.local:
        return _Uploader(api, options, dry_run)
    from facekeep.cli.local_importer import LocalImporter

    return LocalImporter(api, api.local, options, dry_run)


@dataclass(frozen=True)
class _Uploader:
    api: Api
    options: Options
    dry_run: bool
    unread: dict[str, FacekeepError] = field(default_factory=dict)  # by path; they are sent empty
    paths: dict[str, str] = field(default_factory=dict)  # each file's own, by the one that is sent

    def collections(self, collections: Sequence[Collection]) -> list[Answer]:
        held: dict[str, Answer] = {}  # each job that is not started yet, and how to start it
        try:
            for collection in collections:
                self._hold(collection, held)
            if self.dry_run or len(held) > 1:
                previews = [self._start(id, how | {"dry_run": True}) for id, how in held.items()]
                if self.dry_run:
                    return [*map(self._as_here, previews)]
            started = []
            for id in list(held):
                started.append(self._start(id, held[id]))
                del held[id]
        finally:
            for id in held:
                self.api.delete(f"/jobs/{id}")
        return [self._finished(job) for job in started]

    def named(self, entries: Sequence[Entry]) -> list[Answer]:
        how = self._how | {"dry_run": self.dry_run}
        sent = [
            self.api.post("/imports", **part, **how) for part in self._parts(entries, named=True)
        ]
        return [*map(self._as_here if self.dry_run else self._finished, sent)]

    def clip(self, path: Path, person: str, at: float | None) -> int:
        if self.dry_run:
            raise BadParameter("with --url, a clip has no --dry-run")
        done = self.api.post("/faces", video=read(path), person=person, at=at, **self._how)
        return 1 + len(done["further_face_ids"])

    @property
    def _how(self) -> Answer:
        return {"face": self.options.face, "force": self.options.force}

    def _hold(self, collection: Collection, held: dict[str, Answer]) -> None:
        from facekeep.imports.sources.opening import layouts

        [layout, *_] = layouts(collection, self.options.hints)
        entries = _with_photos(collection, layout) if collection.beside else collection.files
        how = self._how | asdict(self.options.hints)
        if layout.table and (collection.beside or how["table"]):
            how["table"] = _sendable(layout.table)
        parts = self._parts(entries, named=False, table=layout.table)
        total = len({_sendable(entry.path) for entry in entries})
        job = self.api.post("/imports", hold=True, total=total, **next(parts))
        held[job["id"]] = how | {"folder": _sendable(collection.name)}
        for part in parts:
            self.api.post(f"/imports/{job['id']}/files", **part)

    def _start(self, id: str, how: Answer) -> Answer:
        return self.api.post(f"/imports/{id}/start", **how)

    def _parts(
        self, entries: Sequence[Entry], *, named: bool, table: str | None = None
    ) -> Iterator[Answer]:
        if not entries:
            raise InvalidInputError("There are no files to enrol.")
        part: Answer = {"file": [], "path": [], "person": []}
        with output.progress("Sending", len(entries)) as done:
            for count, entry in enumerate(entries, 1):
                part["file"].append(self._content(entry, table))
                part["path"].append(_sendable(entry.path))
                part["person"] += [printable(entry.person)] * named
                full = len(part["file"]) == PART_FILES or sum(map(len, part["file"])) >= PART_BYTES
                if full or count == len(entries):
                    yield part
                    part = {name: [] for name in part}
                    done(count)

    def _content(self, entry: Entry, table: str | None) -> bytes:
        """Only pictures, and the table that names their people, leave this machine."""
        self.paths[sent := _sendable(entry.path).lstrip("/")] = printable(entry.path).lstrip("/")
        try:
            content = entry.read()
            if not (looks_like_photo(entry.path) or entry.path == table):
                _check_picture(content)
            return content
        except FacekeepError as error:
            self.unread[sent] = error
            return b""

    def _finished(self, job: Answer) -> Answer:
        return self._as_here(jobs.with_files(self.api, self.api.finish(job["id"])))

    def _as_here(self, report: Answer) -> Answer:
        """With each file's own path, and the true reason for one that was sent empty."""
        for file in (*report["skipped"], *report.get("warnings", ())):
            if file["code"] == "bad_image" and (error := self.unread.get(file["path"])):
                file.update(code=error.code, reason=str(error))
            file["path"] = self.paths.get(file["path"], file["path"])
        return report


def _with_photos(table: Collection, layout: Layout) -> list[Entry]:
    """A table that was given by itself, and the photos that it names."""
    found = {posixpath.normpath(one.path): one for one in layout.entries if not one.fault}
    return [*table.files, *(replace(one, path=path) for path, one in found.items())]


def _check_picture(content: bytes) -> None:
    from facekeep.vision import decoding

    decoding.set_up_decoders()
    decoding.decode(content, decoding.PREVIEW_SIDE)


def _sendable(text: str) -> str:
    """With U+FFFD and a number for a broken letter, and for a backslash, which the service would
    take for a slash. Paths so stay distinct, and the service gives nobody such a name.
    """
    return "".join(c if storable(c) and c != "\\" else f"\ufffd{ord(c):x}" for c in text)
