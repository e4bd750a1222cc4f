"""Clips against real time, and a large folder against the inference that it cannot avoid."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.bench import Bench, median_ms, resident_mb, show
from benchmarks.inputs import SECONDS, walk
from tests.support.processes import FACEKEEP

PHOTOS = 10_000


def clips(bench: Bench) -> None:
    with bench.server() as server:

        def track(clip: bytes) -> None:
            server.api.post("/track", files={"video": clip}).raise_for_status()

        for size in ((640, 480), (1920, 1080)):
            for faces in (0, 1, 2):
                clip = walk(bench, size, faces)
                seconds = median_ms(track, [clip] * 4) / 1000
                show(f"{size[0]}×{size[1]}, {faces} faces", SECONDS / seconds, "× real time")

    for seconds in (SECONDS, 14 * SECONDS):
        clip = walk(bench, (640, 480), 1, seconds)
        with bench.server() as server:
            server.api.post("/track", files={"video": clip}).raise_for_status()
            label = f"Resident after {seconds} s of 640×480, a file of {len(clip) / 1e6:.0f} MB"
            show(label, resident_mb(server), "MB")


def group_folder(bench: Bench) -> None:
    files = [file for photos in bench.everyone for file in photos][:PHOTOS]
    (folder := bench.folder / "photos").mkdir()
    for file in files:
        (folder / file.name).symlink_to(file.resolve())
    started = time.perf_counter()
    with ThreadPoolExecutor(bench.settings.threads) as pool:
        list(pool.map(lambda file: bench.vision.observe(file.read_bytes()), files[::5]))
    alone = show(
        "Inference alone, from every fifth photo", 5 * (time.perf_counter() - started), "s"
    )

    command = [FACEKEEP, "group", folder, "--out", bench.folder / "groups"]
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command, env=os.environ | bench.environment, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.2)
    assert not process.returncode
    show(
        f"facekeep group, {len(files):,} photos",
        (time.perf_counter() - started) / alone,
        "× as long",
    )
    show("Its peak", peak / 1e6, "MB")
