"""facekeep export, restore, check and purge"""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from facekeep.access.callers import OPERATOR
from facekeep.cli import common
from facekeep.cli.common import FAULTS_FOUND
from facekeep.errors import ConflictError
from facekeep.gallery.scope import Scope
from facekeep.maintenance import galleries
from facekeep.maintenance.check import check as check_gallery
from facekeep.maintenance.export import export as export_archive
from facekeep.maintenance.purge import purge as purge_database

OneGallery = Annotated[str | None, Option("--gallery", "-g", help="Default: every gallery.")]


def export(
    file: Annotated[Path, Argument(dir_okay=False, help="Such as backup.jsonl.gz.")],
    gallery: OneGallery = None,
) -> None:
    """Write an archive. It holds biometric data, so only you can read the file."""
    with common.database() as database, common.replacing(file) as partial:
        if file.exists() and not galleries.reached(database, OPERATOR):
            raise ConflictError(f"There is no gallery to export, so {file} is left as it is.")
        with partial.open("wb") as out:
            out.writelines(export_archive(database, OPERATOR, gallery))
            out.flush()
            os.fsync(out.fileno())
    print(f"Wrote {file}")


def restore(
    file: Annotated[Path, Argument(exists=True, dir_okay=False)],
    replace: Annotated[
        bool, Option("--replace", help="Replace galleries of the same names. Their keys stay.")
    ] = False,
) -> None:
    """Read an archive, all or nothing."""
    from facekeep.maintenance.restore import restore as restore_archive

    with common.database(create=True) as database, file.open("rb") as source:
        for gallery in restore_archive(database, OPERATOR, source, replace=replace):
            counts = f"{gallery.people} people, {gallery.named_faces} faces"
            strangers = f", {gallery.strangers} known strangers" if gallery.strangers else ""
            print(f"Restored {gallery.name}: {counts}{strangers}.")


def check(
    gallery: OneGallery = None,
    repair: Annotated[bool, Option("--repair", help="Put wrong thresholds right.")] = False,
) -> None:
    """Compare every face's threshold with brute force."""
    faults = 0
    with common.database() as database:
        names = [gallery] if gallery else [g.name for g in galleries.reached(database, OPERATOR)]
        for name in names:
            result = check_gallery(Scope(database, OPERATOR, name), repair=repair)
            ending = ", now repaired" if result.repaired else ""
            print(f"{name}: {result.faces} faces, {result.wrong} wrong thresholds{ending}.")
            faults += result.wrong
    if faults and not repair:
        raise Exit(FAULTS_FOUND)


def purge() -> None:
    """Rid the database's files of what has been erased. Requests wait for each table in turn."""
    with common.database() as database:
        purge_database(database, OPERATOR.id)
    if database.embedded:
        print("The data folder holds nothing that has been erased. Backups and exports still do.")
    else:
        print(
            "The tables are rewritten. Left for the server's owner: its statistics (VACUUM FULL "
            "pg_statistic), its write-ahead log, its archives, replicas and backups."
        )
