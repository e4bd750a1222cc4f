"""Runs a command in a real process of its own, forked from one that has done the imports."""

import multiprocessing
import os
import sys
import tempfile
from subprocess import CompletedProcess

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    [
        "facekeep.cli.main",
        "facekeep.cli.commands",
        "facekeep.cli.local_importer",
        "facekeep.cli.local_recogniser",
        "facekeep.cli.local",
        "facekeep.api.loopback",
        "facekeep.background",
        "scipy.optimize",
        __name__,
    ]
)


def run(environment, *arguments, cwd):
    with tempfile.NamedTemporaryFile("r") as out, tempfile.NamedTemporaryFile("r") as errors:
        command = ["facekeep", *map(str, arguments)]
        streams = [os.devnull, out.name, errors.name]
        process = CONTEXT.Process(
            target=_main, args=[command, os.environ | environment, cwd, streams]
        )
        process.start()
        process.join(300)
        process.kill()
        return CompletedProcess(command, process.exitcode, out.read(), errors.read())


def _main(command, environment, cwd, streams):
    from facekeep.__main__ import main

    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_RDWR), number)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    sys.argv = command
    main()
