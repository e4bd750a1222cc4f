"""Importing all of LFW, beside the inference that it cannot avoid."""

import json
import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from benchmarks.bench import Bench, show
from facekeep.errors import NoFaceError
from tests.support.processes import FACEKEEP, run


def import_lfw(bench: Bench) -> None:
    settings, vision = bench.settings, bench.vision

    def infer(file: Path) -> None:
        with suppress(NoFaceError):
            vision.observe_for_enrolment(file.read_bytes(), "center")

    files = [file for photos in bench.everyone for file in photos]
    started = time.perf_counter()
    with ThreadPoolExecutor(settings.threads) as pool:
        list(pool.map(infer, files[::5]))
    alone = (time.perf_counter() - started) * len(files) / len(files[::5])
    show("Inference alone, from every fifth photo", alone, "s")

    started = time.perf_counter()
    command = [FACEKEEP, "enrol", bench.lfw, "--face", "center", "--json"]
    done = subprocess.run(command, env=os.environ | bench.environment, stdout=subprocess.PIPE)
    whole = show("facekeep enrol", time.perf_counter() - started, "s")
    show("The import takes", whole / alone, "× as long")
    skipped = json.loads(done.stdout)["skipped"]
    for code in sorted({file["code"] for file in skipped}):
        show(f"Skipped: {code}", 100 * sum(f["code"] == code for f in skipped) / len(files), "%")
    for file in skipped:
        if file["look_alike"]:
            print(f"  {file['path']} looks like {file['look_alike']}")
    print(run(bench.environment, "check").stdout)
    started = time.perf_counter()
    findings = run(bench.environment, "people", "review").stdout
    show("facekeep people review", time.perf_counter() - started, "s")
    print(findings)
