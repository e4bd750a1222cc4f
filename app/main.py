"""Puts the HTTP application together, and serves it."""

import shlex
import signal
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import anyio
import uvicorn
from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app.api import (
    console,
    faces,
    galleries,
    jobs,
    keys,
    maintenance,
    operations,
    people,
    problems,
    recognition,
)
from app.api.capacity import Capacity
from app.api.compreface import application as compreface
from app.api.envelope import Envelope
from app.backends import upkeep
from app.backends.service import Service, open_service
from app.errors import ModelMismatchError, SetupError
from app.gallery.galleries import every as every_gallery
from app.gallery.keys import ADMIN_KEY_FILE, admin_key, digest
from app.gallery.writers import MAX_WRITERS
from app.logs import set_up_logs
from app.settings import Settings

DESCRIPTION = """
Face identification that knows when to say "unknown".

1. Press **Authorize** and give your key; the start-up banner says where it is.
2. Enrol a few photos of each person with `POST /faces`.
3. Ask who is in a photo with `POST /identify`. `person` is null for a stranger.

Send photos as multipart form fields, or as base64 in JSON. Errors are RFC 9457 problem documents
with a stable `code`.
"""


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    # Writers wait in this pool's threads, and must leave some for readers.
    anyio.to_thread.current_default_thread_limiter().total_tokens += MAX_WRITERS
    yield


def create_app(service: Service, key: str) -> FastAPI:
    app: FastAPI = FastAPIOffline(
        title="Facekeep",
        version=version("facekeep"),
        description=DESCRIPTION,
        redoc_url=None,
        lifespan=_lifespan,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service, app.state.admin_digest = service, digest(key)
    app.state.capacity = Capacity(service.settings, service.metrics)
    for area in (recognition, faces, people, galleries, jobs, maintenance, keys, operations):
        app.include_router(area.router)
    app.mount(compreface.PREFIX, compreface.create(app.state))
    console.install(app)
    problems.install(app)
    app.add_middleware(Envelope)
    return app


def serve(settings: Settings, host: str, port: int) -> None:
    set_up_logs()
    # uvicorn drains on SIGTERM and then raises it again; exiting this way still stops Postgres.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _bind(host, port) as listener, open_service(settings) as service, upkeep.running(service):
        config = uvicorn.Config(
            create_app(service, admin_key(settings)),
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=30,
        )
        listener.listen(config.backlog)
        _announce(service, host, listener.getsockname()[1])
        uvicorn.Server(config).run([listener])


def _bind(host: str, port: int) -> socket.socket:
    """Before the slow steps, so that a taken port is reported at once."""
    listener = socket.socket(
        socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP
    )
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise SetupError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Try --port."
        ) from error
    return listener


def _announce(service: Service, host: str, port: int) -> None:
    settings = service.settings
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    where = f"cat {shlex.quote(str(settings.data_dir / ADMIN_KEY_FILE))}"
    lines = [
        f"Facekeep is serving at {url}",
        f"  Console:  {url}/",
        f"  API docs: {url}/docs",
        f"  Key:      {'the one in FACEKEEP_API_KEY' if settings.api_key else where}",
    ]
    with service.database.connect() as connection:
        for gallery in every_gallery(connection) if service.vision.model else []:
            try:
                service.facenet.check(gallery)
            except ModelMismatchError as error:
                lines.append(f"  Warning:  {error}")
    print("\n".join(lines), flush=True)
