"""Serves the API to this process alone, so that a command is the same with a service or without."""

import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from facekeep.access.callers import OPERATOR
from facekeep.api.application import create_app
from facekeep.cameras.supervisor import Supervisor
from facekeep.events.recorder import Recorder
from facekeep.recognition.service import Service

STOP_SECONDS = 2  # for a request that was interrupted


@contextmanager
def serving(service: Service) -> Iterator[tuple[str, str]]:
    """Gives an address on this machine, and a key that nobody else has. It runs no tasks."""
    key, recorder = secrets.token_urlsafe(32), Recorder(service.settings, service.database)
    app = create_app(service, recorder, Supervisor(service, recorder), key, OPERATOR)
    # Not uvloop, which crashes a process that ends while it runs.
    server = uvicorn.Server(
        uvicorn.Config(
            app, log_config=None, access_log=False, lifespan="off", ws="none", loop="asyncio"
        )
    )
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    try:
        yield url, key
    finally:
        server.should_exit = server.force_exit = True
        thread.join(STOP_SECONDS)
