"""Lists all background work: each kind of job, and each task of a serving process."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from facekeep import memory
from facekeep.cameras import availability
from facekeep.cameras.supervisor import Supervisor
from facekeep.events import tasks as event_tasks
from facekeep.events.recorder import Recorder
from facekeep.gallery import people
from facekeep.imports import files
from facekeep.imports import handler as imports
from facekeep.maintenance import erasure, moves, purge
from facekeep.recognition import building, refresh
from facekeep.recognition.service import Service
from facekeep.tasks import jobs, scheduler
from facekeep.tasks.runner import Handler, JobRunner
from facekeep.tasks.scheduler import Task


def job_runner(service: Service) -> JobRunner:
    handlers = {
        "import": Handler(partial(imports.step, service), files.give_up),
        "build": Handler(partial(building.step, service)),
        moves.KIND: Handler(partial(moves.step, service)),
    }
    models = [backend.model_id for backend in service.backends.values()]
    return JobRunner(service.database, models, handlers)


@contextmanager
def running(service: Service, recorder: Recorder, supervisor: Supervisor) -> Iterator[None]:
    database, runner = service.database, job_runner(service)
    tasks = [
        *refresh.tasks(service),
        *event_tasks.tasks(database, recorder, service.settings.public_url),
        *availability.tasks(database, recorder.broker),
        Task("running jobs", runner.step, due=jobs.next_due(runner.models)),
        Task("erasing expired people", partial(erasure.erase_expired, service), people.NEXT_EXPIRY),
        Task("purging", partial(purge.purge_if_due, database, purge.PATIENCE), every=60),
        Task("giving back memory", memory.give_back, every=3),
    ]
    with (
        recorder.connected(),
        supervisor.tasks() as cameras,
        scheduler.running(database, tasks + cameras),
    ):
        yield
