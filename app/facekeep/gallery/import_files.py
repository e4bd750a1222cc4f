"""Keeps the files of imports in step with the people whom they name."""

from collections import Counter
from collections.abc import Collection
from uuid import UUID

from sqlalchemy import Connection, delete, select, update

from facekeep.database.tables import JobFiles, Jobs
from facekeep.names import mentions, name_key


def forget(
    connection: Connection, gallery_id: UUID, keys: Collection[str], *, keep_waiting: bool = False
) -> int:
    """Drops these people's files, and loose files named after them. Gives how many."""
    here = JobFiles.gallery_id == gallery_id
    mentioning = update(JobFiles).where(here, JobFiles.look_alike_key.in_(keys))
    connection.execute(mentioning.values(look_alike_key=None))
    loose = select(JobFiles.id, JobFiles.path).where(here, JobFiles.name_key == "")
    named = [id for id, path in connection.execute(loose) if any(mentions(path, k) for k in keys)]
    files = delete(JobFiles).where(here, JobFiles.name_key.in_(keys) | JobFiles.id.in_(named))
    if keep_waiting:
        files = files.where(JobFiles.photo.is_(None))
    gone = connection.execute(files.returning(JobFiles.job_id, JobFiles.photo.is_not(None))).all()
    for job_id, waiting in Counter(job for job, had_photo in gone if had_photo).items():
        job = update(Jobs).where(Jobs.gallery_id == gallery_id, Jobs.id == job_id)
        connection.execute(job.values(total=Jobs.total - waiting))
    return len(gone)


def redirect(connection: Connection, gallery_id: UUID, old: str, new: str) -> None:
    """Files follow their person, so that waiting ones join them and erasure finds them all."""
    files = update(JobFiles).where(JobFiles.gallery_id == gallery_id)
    own = files.where(JobFiles.name_key == name_key(old))
    connection.execute(own.values(name=new, name_key=name_key(new)))
    mentioning = files.where(JobFiles.look_alike_key == name_key(old))
    connection.execute(mentioning.values(look_alike_key=name_key(new)))
