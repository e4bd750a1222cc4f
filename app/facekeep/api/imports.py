"""Bulk enrolment."""

import io
from dataclasses import replace
from typing import Annotated, Any, Self
from uuid import UUID

from fastapi import Response
from pydantic import AfterValidator, Field, model_validator

from facekeep import errors
from facekeep.api.access import Manager
from facekeep.api.bodies import Allowance, File
from facekeep.api.common import (
    BACKEND_ERRORS,
    BODY_ERRORS,
    MAX_ARCHIVE_BYTES,
    ExistingGallery,
    InGallery,
    Output,
    Selector,
    failures,
)
from facekeep.api.jobs import Job
from facekeep.api.routing import keyed_router
from facekeep.gallery.scope import Scope
from facekeep.imports import planning, submission
from facekeep.imports import uploads as held
from facekeep.imports.planning import Plan
from facekeep.imports.sources import uploads, zips
from facekeep.imports.sources.entries import Entry, collection
from facekeep.imports.sources.layouts import Hints, Layout, LayoutKind, Options, known_encoding

router = keyed_router("imports")
Encoding = Annotated[str | None, AfterValidator(known_encoding)]


class Files(InGallery):
    allowance = Allowance(MAX_ARCHIVE_BYTES, ("file", "path"), zips.MAX_FILES, bulk=True)

    archive: File | None = Field(None, description="A zip.")
    file: list[File] | None = Field(None, description="Instead of `archive`: its files, unzipped.")
    path: list[str] | None = Field(None, description="Each `file`'s path, in the same order.")
    encoding: Encoding = Field(None, description="Of a zip's names or a CSV that is not UTF-8.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.archive is None) == (self.file is None):
            raise ValueError("send either `archive` or `file`")
        return self

    def entries(self) -> list[Entry]:
        if self.archive is None:
            return uploads.files(self.path or [], self.file or [])
        return zips.of_zip(io.BytesIO(self.archive), self.encoding).files


class Start(InGallery):
    layout: LayoutKind | None = Field(None, description="Default: the one that the faces bear out.")
    depth: int | None = Field(
        None, ge=-1, le=50, description="Of the people's folders: 1 is the top, -1 the innermost."
    )
    table: str | None = Field(None, description="The table's path, where there are several.")
    photo_column: str | None = None
    person_column: str | None = Field(None, description="Several can be joined by +.")
    display_column: str | None = Field(None, description="Holds the display name.")
    encoding: Encoding = Field(None, description="Of a CSV that is not UTF-8.")
    folder: str = Field(
        "", max_length=255, description="The name of the folder that the paths count from."
    )
    face: Selector = None
    force: bool = Field(False, description="Enrol poor and doubtful faces too, with warnings.")
    dry_run: bool = Field(False, description="Only answer with the people who would be made.")

    @property
    def options(self) -> Options:
        hints = Hints(**self.model_dump(include=set(vars(Hints()))))
        return Options(hints, self.face, self.force)


class Import(Files, Start):
    allowance = replace(Files.allowance, repeated=("file", "path", "person"))

    person: list[str] | None = Field(
        None, description="Each `file`'s person, in the same order. Then no layout is looked for."
    )
    existing: ExistingGallery = None
    hold: bool = Field(False, description="Only store the files, until the import is started.")
    total: int | None = Field(
        None, ge=1, le=10**6, description="With `hold`: how many files there will be in all."
    )

    @model_validator(mode="after")
    def _options_come_at_the_start(self) -> Self:
        chosen = self.model_dump(
            exclude_defaults=True, exclude={*Files.model_fields, "hold", "total", "existing"}
        )
        if self.hold and chosen:
            raise ValueError(f"with `hold`, send `{next(iter(chosen))}` when starting it")
        if self.person and (
            len(self.person) != len(self.file or ()) or self.options.hints != Hints()
        ):
            raise ValueError("send one `person` for each `file`, and no layout")
        if self.total and not self.hold:
            raise ValueError("`total` needs `hold`")
        return self


class Expected(Output):
    name: str
    display_name: str | None
    files: int = Field(description="0 for someone in a table who needs a photo.")
    new: bool


class Passed(Output):
    path: str
    reason: str


class Choice(Output):
    layout: LayoutKind
    depth: int | None
    description: str
    people: int
    examples: list[str]


class Preview(Output):
    people: list[Expected] = Field(
        description="Unless a table lists them, those whose photos all fail will not be made."
    )
    unassigned: list[str] = Field(description="Files that go to nobody.")
    skipped: list[Passed] = Field(
        description="Those, and files or rows that are known to be of no use."
    )
    notes: list[str]
    choices: list[Choice] = Field(description="Every way to read the files.")


PREVIEWED: dict[int | str, dict[str, Any]] = {200: {"model": Preview, "description": "A dry run."}}
FAILURES = failures(
    *(*BODY_ERRORS, *BACKEND_ERRORS, errors.NotFoundError, errors.ConflictError),
    *(errors.UnclearLayoutError, errors.UnclearEncodingError),
)


@router.post("/imports", status_code=202, response_model=Job, responses=PREVIEWED | FAILURES)
def start_import(access: Manager, form: Import) -> Job | Response:
    """Answers once the files are safely stored. Sending them again adds nothing twice."""
    service, scope = access.service, access.scope(form.gallery, form.existing)
    entries = form.entries()
    if form.hold:
        return Job.of(held.begin(service, scope, entries, form.total or 0))
    if form.person:
        named = [
            replace(file, person=name) for file, name in zip(entries, form.person, strict=True)
        ]
        plan = Plan(Layout("table", named), [])
    else:
        plan = planning.plan(service, scope, collection(entries, form.folder), form.options)
    if form.dry_run:
        return _preview(scope, plan)
    return Job.of(submission.submit(service, scope, plan, form.options))


@router.post("/imports/{id}/files", responses=FAILURES)
def add_files(access: Manager, id: UUID, form: Files) -> Job:
    """Adds to an import that is held. A path that has arrived before is passed over."""
    return Job.of(held.add(access.scope(form.gallery), id, form.entries()))


@router.post(
    "/imports/{id}/start", status_code=202, response_model=Job, responses=PREVIEWED | FAILURES
)
def start_held_import(access: Manager, id: UUID, form: Start) -> Job | Response:
    """Once all its files have arrived. After an error or a dry run it is still held."""
    scope = access.scope(form.gallery)
    plan = held.plan(access.service, scope, id, form.folder, form.options)
    return (
        _preview(scope, plan) if form.dry_run else Job.of(held.start(scope, id, plan, form.options))
    )


def _preview(scope: Scope, plan: Plan) -> Response:
    fields = vars(submission.preview(scope, plan.layout.entries))
    preview = Preview.model_validate(fields | {"notes": plan.layout.notes, "choices": plan.choices})
    return Response(preview.model_dump_json(), media_type="application/json")
