"""python -m benchmarks [PART ...] [--lfw FOLDER]"""

import argparse
import platform
import tempfile
from pathlib import Path

from benchmarks import (
    attendance,
    batches,
    bulk,
    cameras,
    contention,
    idle,
    requests,
    rsc,
    scale,
    sightings,
    webhooks,
)
from benchmarks.bench import Bench
from facekeep.settings import usable_cores

PARTS = {
    "latency": requests.latency,
    "throughput": requests.throughput,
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
    "cameras": cameras.run,
    "webhooks": webhooks.run,
    "attendance": attendance.run,
    "rsc": rsc.run,
    "scale": scale.run,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measures Facekeep beside its peers.")
    parser.add_argument("parts", nargs="*", help=f"default: all of {', '.join(PARTS)}")
    parser.add_argument("--lfw", type=Path, default=Path("../shared/data/lfw"))
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(unknown)}")
    if not arguments.lfw.is_dir():
        parser.error("give the folder of Labeled Faces in the Wild with --lfw")
    print(f"{usable_cores()} cores, {platform.machine()}, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.parts or PARTS:
            print(f"\n## {name}", flush=True)
            folder = Path(scratch, PARTS[name].__module__)  # parts of one module share a gallery
            folder.mkdir(exist_ok=True)
            PARTS[name](Bench(arguments.lfw, folder))
