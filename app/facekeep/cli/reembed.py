"""facekeep reembed"""

from facekeep.cli import common
from facekeep.cli.common import GalleryName


def reembed(gallery: GalleryName = "default") -> None:
    """Move a gallery to the configured weights, from its stored crops."""
    from facekeep.workflows import jobs, reembed

    with common.serving(gallery) as (service, scope):
        job = reembed.start(service, scope)
        common.follow(job, jobs.see_through(service, scope, job))
        print(f"Gallery {gallery} now uses {service.model_id}.")
