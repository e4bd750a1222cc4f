"""python -m benchmarks [PART ...] [--lfw FOLDER]"""

import argparse
import platform
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import (
    attendance,
    batches,
    bulk,
    cameras,
    contention,
    idle,
    interfaces,
    requests,
    rsc,
    scale,
    sightings,
    webhooks,
)
from benchmarks.bench import Bench
from facekeep.settings import usable_cores

PARTS = {
    "interfaces": interfaces.run,
    "start": interfaces.start,
    "latency": requests.latency,
    "throughput": requests.throughput,
    "crowd": requests.crowd,
    "empty-frame": requests.empty_frame,
    "large-photo": requests.large_photo,
    "memory": requests.memory,
    "idle": idle.run,
    "import": bulk.import_lfw,
    "clips": batches.clips,
    "contention": contention.photo_beside_bulk,
    "clip-memory": contention.memory_after_clips,
    "group": batches.group_folder,
    "sightings": sightings.log,
    "million": sightings.million,
    "cameras": cameras.run,
    "webhooks": webhooks.run,
    "attendance": attendance.run,
    "rsc": rsc.run,
    "scale": scale.run,
}


def instructions() -> str:
    """Those that decide how fast the networks run."""
    present = np._core._multiarray_umath.__cpu_features__
    return ", ".join(filter(present.get, ("AVX2", "AVX512F", "AVX512VNNI", "ASIMD", "ASIMDDP")))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measures Facekeep beside its peers.")
    parser.add_argument("parts", nargs="*", help=f"default: all of {', '.join(PARTS)}")
    parser.add_argument("--lfw", type=Path, default=Path("../shared/data/lfw"))
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(unknown)}")
    if not arguments.lfw.is_dir():
        parser.error("give the folder of Labeled Faces in the Wild with --lfw")
    print(
        f"{usable_cores()} cores, {platform.machine()} with {instructions()}, "
        f"Python {platform.python_version()}"
    )
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.parts or PARTS:
            print(f"\n## {name}", flush=True)
            # The parts that only ask about photos share a gallery.
            folder = Path(
                scratch, "requests" if PARTS[name].__module__ == requests.__name__ else name
            )
            folder.mkdir(exist_ok=True)
            PARTS[name](Bench(arguments.lfw.resolve(), folder))
