"""facekeep reembed"""

from typing import Annotated

from typer import Option

from facekeep.cli import common
from facekeep.cli.common import GalleryName
from facekeep.settings import BackendName


def reembed(
    backend: Annotated[
        BackendName | None, Option(help="Default: its own, with the weights that are now set.")
    ] = None,
    gallery: GalleryName = "default",
) -> None:
    """Move a gallery to another backend or other weights, from its stored crops."""
    from facekeep import background
    from facekeep.maintenance import backends

    with common.serving(gallery) as (service, scope):
        job = backends.move(service, scope, backend)
        common.follow(scope, job, background.job_runner(service).finish(job))
        print(f"Gallery {gallery} now uses {job.options['model']}.")
