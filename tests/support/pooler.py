"""A real PgBouncer in transaction mode."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg2
from sqlalchemy import make_url

from tests.support.processes import eventually
from tests.support.receivers import free_port

PGBOUNCER = Path("/usr/sbin/pgbouncer")


@contextmanager
def pooled(url):
    """Gives the address of that database through the pooler."""
    server, port = make_url(url), free_port()
    host, own_port = server.query.get("host", server.host), server.query.get("port", server.port)
    login = f"user={server.username}" + (f" password={server.password}" if server.password else "")
    with tempfile.NamedTemporaryFile("w") as config:
        config.write(
            f"[databases]\n* = host={host} port={own_port or 5432} {login}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\n"
        )
        config.flush()
        # It refuses to run as root, but must reach a socket in one of root's folders.
        caps = ["--inh-caps=+dac_override", "--ambient-caps=+dac_override"]
        user = [] if os.geteuid() else ["setpriv", "--reuid=nobody", *caps]
        process = subprocess.Popen([*user, PGBOUNCER, "--quiet", config.name])
        address = f"postgresql://{server.username}@127.0.0.1:{port}/{server.database}"
        try:
            eventually(lambda: _answers(address), 20)
            yield address
        finally:
            process.kill()
            process.wait()


def _answers(address):
    try:
        psycopg2.connect(address).close()
    except psycopg2.OperationalError:
        return False
    return True
