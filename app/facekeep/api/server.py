"""Serves the application: the socket, the banner, and a clean stop."""

import shlex
import signal
import socket
import sys

import uvicorn

from facekeep.access.keys import ADMIN_KEY_FILE, admin_key
from facekeep.api.application import create_app
from facekeep.errors import SetupError
from facekeep.logs import set_up_logs
from facekeep.service import Service, open_service
from facekeep.settings import Settings
from facekeep.workflows import upkeep


def serve(settings: Settings, host: str, port: int) -> None:
    set_up_logs()
    # uvicorn drains on SIGTERM and then raises it again; exiting this way still stops Postgres.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _bind(host, port) as listener, open_service(settings) as service:
        service.load()
        config = uvicorn.Config(
            create_app(service, admin_key(settings)),
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=30,
        )
        with upkeep.running(service):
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
        *(f"  Warning:  {warning}" for warning in upkeep.warnings(service)),
    ]
    print("\n".join(lines), flush=True)
