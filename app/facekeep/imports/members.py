"""The people whom a table lists. Each gets a record, whether or not their photo is of use."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import cast

from facekeep.errors import InvalidInputError
from facekeep.gallery import people
from facekeep.gallery.edits import Edit
from facekeep.gallery.people import Description
from facekeep.imports.files import File
from facekeep.names import name_key
from facekeep.tasks import jobs
from facekeep.tasks.jobs import Job

LISTED = "listed"  # marks a table's row, among a file's details


def add_without_photos(edit: Edit, job: Job, arrived: Iterable[File]) -> None:
    add(edit, job, [file for file in arrived if not file.usable])


def add(edit: Edit, job: Job, refused: Sequence[File]) -> None:
    """The people of those files that are a table's rows."""
    if not (rows := [file for file in refused if file.details.get(LISTED)]):
        return
    present = people.present_names(edit.connection, edit.gallery.id, (row.name for row in rows))
    names = [present.get(name_key(row.name), row.name) for row in rows]
    made = {name_key(row.name) for row in rows} - present.keys()
    ids = people.ensure(edit, names)
    edit.record("person.added", (ids[key] for key in made))
    # A skipped row changes nobody who is there already: it may be a namesake's.
    for row in (row for row in rows if name_key(row.name) in made):
        with suppress(InvalidInputError):  # the row is reported as skipped anyway
            describe(edit, row.name, row)
    jobs.advance(edit.connection, job, people_made=len(made))


def describe(edit: Edit, name: str, row: File) -> None:
    if details := {key: value for key, value in row.details.items() if key != LISTED}:
        person = people.get(edit.connection, edit.gallery.id, name)
        people.describe(edit, person, cast(Description, details))
