"""Health checks and metrics. None of them waits behind inference."""

from contextlib import suppress
from typing import Literal

import anyio
from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from facekeep.api.access import Admin
from facekeep.api.common import Output, failures
from facekeep.api.problems import documented
from facekeep.api.routing import keyed_router
from facekeep.cameras import management
from facekeep.cameras.metrics import CameraMetrics
from facekeep.database import health
from facekeep.errors import DatabaseUnavailableError
from facekeep.events.delivery_log import BacklogMetrics
from facekeep.maintenance import galleries

router, open_router = keyed_router("operations"), APIRouter(tags=["operations"])


class Health(Output):
    status: Literal["ok"] = "ok"


@open_router.get("/health", responses=documented(DatabaseUnavailableError))
async def readiness(request: Request) -> Health:
    """200 while the service can serve: its models are loaded and its database can write."""
    database = request.app.state.service.database
    await anyio.to_thread.run_sync(health.check, database, limiter=anyio.CapacityLimiter(1))
    return Health()


@open_router.get("/health/live")
async def liveness() -> Health:
    """200 while the process runs, even with the database away."""
    return Health()


@router.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}, **failures()},
)
def metrics(access: Admin) -> Response:
    """In Prometheus's text format."""
    service = access.service
    sizes = service.metrics.gallery_size
    sizes.clear()
    stored = b""
    with suppress(DatabaseUnavailableError):
        for gallery in galleries.reached(service.database, access.caller):
            sizes.labels(gallery.name, "people").set(gallery.people)
            sizes.labels(gallery.name, "faces").set(gallery.named_faces)
            sizes.labels(gallery.name, "strangers").set(gallery.strangers)
        stored += generate_latest(CameraMetrics(management.every(service.database, access.caller)))
        stored += generate_latest(BacklogMetrics(service.database))
    return Response(
        generate_latest(service.metrics.registry) + stored, media_type=CONTENT_TYPE_LATEST
    )
