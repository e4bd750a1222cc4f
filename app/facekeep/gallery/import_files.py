"""Keeps the files of imports in step with the people whom they name."""

import hashlib
from collections import Counter
from collections.abc import Collection
from uuid import UUID

from sqlalchemy import Connection, delete, select, update

from facekeep.database.tables import JobFiles, Jobs
from facekeep.names import is_named_after, mentions, name_key

BLOTTED = "(a path that named someone who has been erased)"


def forget(connection: Connection, gallery_id: UUID, keys: Collection[str]) -> int:
    """Drops these people's files, and loose files named after them. Gives how many."""
    here = JobFiles.gallery_id == gallery_id
    loose = select(JobFiles.id, JobFiles.path).where(here, JobFiles.name_key == "")
    named = [
        id for id, path in connection.execute(loose) if any(is_named_after(path, k) for k in keys)
    ]
    # A file that was refused as their look-alike most likely bears another spelling of their name.
    theirs = JobFiles.name_key.in_(keys) | JobFiles.look_alike_key.in_(keys)
    files = delete(JobFiles).where(here, theirs | JobFiles.id.in_(named))
    gone = connection.execute(files.returning(JobFiles.job_id, JobFiles.photo.is_not(None))).all()
    for job_id, waiting in Counter(job for job, had_photo in gone if had_photo).items():
        job = update(Jobs).where(Jobs.gallery_id == gallery_id, Jobs.id == job_id)
        job = job.where(~Jobs.options.has_key("held"))  # whose total is what will be sent
        connection.execute(job.values(total=Jobs.total - waiting))
    return len(gone)


def blot_out(connection: Connection, gallery_id: UUID, keys: Collection[str]) -> None:
    """Takes these names out of what is reported of other files."""
    here = JobFiles.gallery_id == gallery_id
    # A file that is held, and has no name yet, still needs its path.
    reported = JobFiles.photo.is_(None) | (JobFiles.name_key != "")
    files = select(JobFiles.id, JobFiles.path, JobFiles.name).where(here, reported)
    rows = connection.execute(files).all()
    paths = [id for id, path, _ in rows if any(mentions(path, key) for key in keys)]
    names = [
        id
        for id, _, name in rows
        if any(mentions(name, key) and mentions(key, name) for key in keys)
    ]
    connection.execute(update(JobFiles).where(here, JobFiles.id.in_(paths)).values(path=BLOTTED))
    skipped = update(JobFiles).where(here, JobFiles.id.in_(names), JobFiles.photo.is_(None))
    connection.execute(skipped.values(name="", name_key="", details={}))


def bar(connection: Connection, gallery_id: UUID, keys: Collection[str]) -> None:
    """Keeps out these people's files that are still on their way, until all have arrived."""
    receiving = select(Jobs.id, Jobs.options).filter_by(gallery_id=gallery_id, state="receiving")
    for job_id, options in connection.execute(receiving).all():
        barred = [*options.get("barred", []), *(_digest(job_id, key) for key in keys)]
        job = update(Jobs).filter_by(gallery_id=gallery_id, id=job_id)
        connection.execute(job.values(options=options | {"barred": barred}))


def barred(
    connection: Connection, gallery_id: UUID, job_id: UUID, names: Collection[str]
) -> set[str]:
    """Those of the names that have been erased while the job was receiving."""
    options = connection.scalar(select(Jobs.options).filter_by(gallery_id=gallery_id, id=job_id))
    digests = (options or {}).get("barred", [])
    return {name for name in names if digests and _digest(job_id, name_key(name)) in digests}


def _digest(job_id: UUID, key: str) -> str:
    return hashlib.sha256(job_id.bytes + key.encode()).hexdigest()


def redirect(connection: Connection, gallery_id: UUID, old: str, new: str) -> None:
    """Files follow their person, so that waiting ones join them and erasure finds them all."""
    files = update(JobFiles).where(JobFiles.gallery_id == gallery_id)
    own = files.where(JobFiles.name_key == name_key(old))
    connection.execute(own.values(name=new, name_key=name_key(new)))
    mentioning = files.where(JobFiles.look_alike_key == name_key(old))
    connection.execute(mentioning.values(look_alike_key=name_key(new)))
