"""Health checks and metrics. None of them waits behind inference."""

from contextlib import suppress
from typing import Literal

import anyio
from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from app.api.access import Admin, Services
from app.api.common import Output, failures
from app.api.problems import documented
from app.errors import DatabaseUnavailableError
from app.gallery import galleries

router = APIRouter(tags=["operations"])


class Health(Output):
    status: Literal["ok"] = "ok"


@router.get("/health", responses=documented(DatabaseUnavailableError))
async def readiness(service: Services) -> Health:
    """200 while the service can serve: its models are loaded and its database answers."""
    await anyio.to_thread.run_sync(service.database.ping, limiter=anyio.CapacityLimiter(1))
    return Health()


@router.get("/health/live")
async def liveness() -> Health:
    """200 while the process runs, even with the database away."""
    return Health()


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}, **failures()},
)
def metrics(caller: Admin, service: Services) -> Response:
    """In Prometheus's text format."""
    sizes = service.metrics.gallery_size
    sizes.clear()
    with suppress(DatabaseUnavailableError), service.database.connect() as connection:
        for gallery in galleries.every(connection):
            sizes.labels(gallery.name, "people").set(gallery.people)
            sizes.labels(gallery.name, "faces").set(gallery.faces)
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)
