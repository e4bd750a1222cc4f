"""Serves the application: the socket, the banner, and a clean stop."""

import gc
import logging
import os
import shlex
import signal
import socket
import sys
import textwrap
import threading

import uvicorn

from facekeep import background, memory
from facekeep.access.keys import ADMIN_KEY_FILE, admin_key
from facekeep.api.application import create_app
from facekeep.cameras.supervisor import Supervisor
from facekeep.errors import SetupError
from facekeep.events.recorder import Recorder
from facekeep.logs import set_up_logs
from facekeep.maintenance import startup
from facekeep.recognition.service import Service, open_service
from facekeep.settings import Settings

# A photo takes Python's lock dozens of times, and each time may wait so long for bulk work.
SWITCH_SECONDS = 0.0005
GRACE_SECONDS = 25  # for requests in flight, so that a stop takes under 30


def serve(settings: Settings, host: str, port: int) -> None:
    set_up_logs()
    memory.tune()
    sys.setswitchinterval(SWITCH_SECONDS)
    # uvicorn drains on SIGTERM and then raises it again; exiting this way still stops Postgres.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        _serve(settings, host, port)
    except SystemExit as stop:
        if stop.code:
            raise
        logging.shutdown()
        os._exit(0)  # or Python would wait for the threads of requests that were given up


def _serve(settings: Settings, host: str, port: int) -> None:
    with (
        _bind(host, port) as listener,
        open_service(_with_address(settings, host, listener)) as service,
    ):
        service.workers.behind_requests = True
        recorder = Recorder(settings, service.database)
        supervisor = Supervisor(service, recorder)
        startup.start(service)
        config = uvicorn.Config(
            create_app(service, recorder, supervisor, admin_key(settings)),
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        service.database.bound_statements(settings.statement_seconds)
        gc.freeze()  # or every full collection walks all that start-up has made
        with background.running(service, recorder, supervisor):
            listener.listen(config.backlog)
            _announce(service, _url(host, listener))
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


def _url(host: str, listener: socket.socket) -> str:
    host, port = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), listener.getsockname()[1]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _with_address(settings: Settings, host: str, listener: socket.socket) -> Settings:
    chosen = "public_url" in settings.model_fields_set
    return settings if chosen else settings.model_copy(update={"public_url": _url(host, listener)})


def _announce(service: Service, url: str) -> None:
    settings = service.settings
    where = f"cat {shlex.quote(str(settings.data_dir / ADMIN_KEY_FILE))}"
    states, default = startup.states(service), service.backend().name
    shown = [
        name + {None: " (being prepared)", "": ""}.get(fault, " (unavailable)")
        for name, fault in states.items()
    ]
    lines = [
        f"Facekeep is serving at {url}",
        f"  Console:  {url}/",
        f"  API docs: {url}/docs",
        f"  Key:      {'the one in FACEKEEP_API_KEY' if settings.api_key else where}",
        f"  Backends: {', '.join(shown)}. New galleries use {default}.",
        *(_unavailable(name, fault) for name, fault in states.items() if fault),
        *(_line("Note:", remark) for remark in startup.remarks(service)),
    ]
    print("\n".join(lines), flush=True)

    def follow_up(name: str) -> None:
        fault = service.backend(name).pipeline.fault()
        print(_unavailable(name, fault) if fault else _line("Ready:", name), flush=True)

    for name in (name for name, fault in states.items() if fault is None):
        threading.Thread(target=follow_up, args=[name], daemon=True).start()


def _unavailable(name: str, fault: str) -> str:
    return _line("Warning:", f"{name} is unavailable. {fault}")


def _line(label: str, text: str) -> str:
    return f"  {label:<10}" + textwrap.indent(text, " " * 12).lstrip()
