"""Puts the HTTP application together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import anyio
from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline

from facekeep.access.callers import ADMIN, Caller
from facekeep.access.keys import digest
from facekeep.api import (
    attendance,
    batches,
    cameras,
    console,
    deliveries,
    events,
    faces,
    galleries,
    imports,
    jobs,
    keys,
    maintenance,
    openapi,
    operations,
    people,
    problems,
    receivers,
    recognition,
    review,
    sightings,
    strangers,
    tokens,
)
from facekeep.api.capacity import Capacity
from facekeep.api.compreface import application as compreface
from facekeep.api.envelope import Envelope
from facekeep.cameras.previews import Previews
from facekeep.cameras.supervisor import Supervisor
from facekeep.database.writers import MAX_WRITERS
from facekeep.events.recorder import Recorder
from facekeep.recognition.service import Service

DESCRIPTION = """
Face identification that knows when to say "unknown".

1. Press **Authorize** and give your key; the start-up banner says where it is.
2. Enrol a few photos of each person with `POST /faces`.
3. Ask who is in a photo with `POST /identify`. `person` is null for a stranger.

Send photos as multipart form fields, as base64 in JSON, or as the whole body (`Content-Type:
image/jpeg`) with the other fields in the query. Errors are RFC 9457 problem documents with a stable
`code`.
"""


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    # Writers wait in this pool's threads, and must leave some for readers.
    anyio.to_thread.current_default_thread_limiter().total_tokens += MAX_WRITERS
    yield


def create_app(
    service: Service, recorder: Recorder, supervisor: Supervisor, key: str, holder: Caller = ADMIN
) -> FastAPI:
    """`key` is the admin key, and `holder` is who the audit trail says has it."""
    app: FastAPI = FastAPIOffline(
        title="Facekeep",
        version=version("facekeep"),
        description=DESCRIPTION,
        redoc_url=None,
        lifespan=_lifespan,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service, app.state.recorder, app.state.admin_digest = service, recorder, digest(key)
    app.state.capacity, app.state.secret = Capacity(service), tokens.token_secret(key)
    app.state.admin = holder
    app.state.previews = Previews(service, supervisor)
    areas = (recognition, batches, faces, people, strangers, review, galleries, imports, jobs)
    for area in (
        *areas,
        cameras,
        sightings,
        attendance,
        receivers,
        deliveries,
        maintenance,
        keys,
        operations,
    ):
        app.include_router(area.router)
    app.include_router(operations.open_router)
    app.include_router(deliveries.open_router)
    events.describe(app)
    app.mount(compreface.PREFIX, compreface.create(app.state))
    console.install(app)
    problems.install(app)
    openapi.install(app)
    app.add_middleware(Envelope)
    if origins := service.settings.cors_origins:  # outermost, so that a page can read errors too
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["Authorization", "X-API-Key", "X-Request-ID"],
            expose_headers=[
                "X-Request-ID",
                "Retry-After",
                "Location",
                "Photo-Size",
                "Content-Disposition",
            ],
            allow_private_network=True,
        )
    return app
