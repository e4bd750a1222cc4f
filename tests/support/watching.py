"""A real `facekeep watch`."""

import os
import subprocess
from contextlib import contextmanager

from tests.support import processes
from tests.support.cameras import PASSWORD


@contextmanager
def watching(server, source, folder, *options):
    """Gives a function that reads what it has printed. It has no weights, and no database."""
    key = server.api.new_key("identify", "default")["key"]
    bare = {"FACEKEEP_KEY": key, "FACEKEEP_MODELS_DIR": "none", "FACEKEEP_DATABASE_URL": "none"}
    command = [processes.FACEKEEP, "watch", source, "--url", server.url, *options]
    with (log := folder / "watch.log").open("w") as out:
        process = subprocess.Popen(
            command, env=os.environ | bare, cwd=folder, stdout=out, stderr=out
        )

    def printed():
        assert process.poll() is None, log.read_text()
        return log.read_text()

    try:
        yield printed
    finally:
        process.terminate()
    assert process.wait(60) == 0
    assert PASSWORD not in log.read_text() + server.log.read_text()
