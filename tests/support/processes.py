"""Real `facekeep` processes."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import psutil

from tests.support.client import Api

FACEKEEP = str(Path(sys.executable).with_name("facekeep"))
# Beside other tests, a network's second thread mostly waits for a core, and spins.
ONE_THREAD = {"FACEKEEP_THREADS": "1"}


def eventually(condition, seconds=90):
    """Waits for something to become true. The limit only ends a hang; it measures nothing."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


def run(environment, *arguments, **options):
    command = [FACEKEEP, *map(str, arguments)]
    return subprocess.run(
        command,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
        **options,
    )


def begin_upload(server, length, key):
    """Sends a request's head and no more."""
    address = urlsplit(server.url)
    connection = socket.create_connection((address.hostname, address.port), timeout=60)
    head = f"POST /identify HTTP/1.1\r\nHost: x\r\nX-API-Key: {key}\r\nContent-Length: {length}\r\n"
    connection.sendall(f"{head}Content-Type: application/json\r\n\r\n{{".encode())
    return connection


def status_of(connection):
    with connection:
        return int(connection.recv(12).split()[1])


def postmaster(data_dir):
    return psutil.Process(int((data_dir / "postgres/data/postmaster.pid").read_text().split()[0]))


def kill_postgres(data_dir):
    server = postmaster(data_dir)
    for process in (server, *server.children()):
        with suppress(psutil.NoSuchProcess):
            process.kill()


class Server:
    def __init__(self, environment, log, port=0):
        self.environment, self.log = environment, log
        with log.open("w") as out:
            self.process = subprocess.Popen(
                [FACEKEEP, "serve", "--port", str(port)],
                env=os.environ | environment,
                cwd=log.parent,
                stdout=out,
                stderr=out,
            )

    def ready(self):
        def banner():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"serving at (\S+)\n", self.log.read_text())

        self.url = eventually(banner)[1]
        generated = Path(self.environment["FACEKEEP_DATA_DIR"], "api-key")
        self.key = self.environment.get("FACEKEEP_API_KEY") or generated.read_text().strip()
        self.api = Api(self.client())
        self.api.read("/health")
        return self

    def client(self):
        headers = {"Authorization": f"Bearer {self.key}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120)

    def stop(self):
        self.process.terminate()
        return self.process.wait(90)

    def kill(self):
        self.process.kill()
        self.process.wait()
