"""Each feature through each way in, on a small and a large input."""

import io
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from sqlalchemy import text

from benchmarks import attendance, console, inputs, sightings
from benchmarks.bench import Bench, median_ms, seconds, show
from facekeep.client import Client
from facekeep.database.opening import open_database
from tests.support.photos import saved, zipped
from tests.support.processes import Server

WAYS = ("HTTP", "client", "--url", "command", "console")
REPEATS, ENOUGH_SECONDS = 5, 3
NEW = (f"new{number}" for number in count())  # galleries and folders that must not be there yet


@dataclass(frozen=True)
class Feature:
    label: str
    http: Callable[[], object]
    client: Callable[[], object]
    arguments: Callable[[], tuple]  # of the command
    in_console: Callable[[console.Console], float] | None = None


def start(bench: Bench) -> None:
    photo = bench.enrolled[0][3]
    with bench.server() as server:
        remote = ("--url", server.url, "--key", server.key)
        for label, arguments in {
            "--help": ("--help",),
            "identify --url": ("identify", photo, *remote),
            "people list, on the database": ("people", "list"),
        }.items():
            took = median_ms(lambda given: bench.command(*given), [arguments] * 12)
            show(f"facekeep {label}", took / 1000, "s")


def run(bench: Bench) -> None:
    with bench.server() as server:
        _fill(bench, server)
        remote = ("--url", server.url, "--key", server.key)
        print(f"{'Seconds':<40}", *(f"{way:>8}" for way in WAYS))
        with console.opened(server) as browser:
            for one in (*_questions(bench, server), *_imports(bench, server), *_lists(server)):
                ways = (
                    partial(seconds, one.http),
                    partial(seconds, one.client),
                    lambda one=one: seconds(bench.command, *one.arguments(), *remote),
                    lambda one=one: seconds(bench.command, *one.arguments()),
                    one.in_console and partial(one.in_console, browser),
                )
                cells = (f"{_median(way):8.3f}" if way else " " * 8 for way in ways)
                print(f"{one.label:<40}", *cells, flush=True)


def _median(measure: Callable[[], float]) -> float:
    times = [measure()]
    while len(times) < REPEATS and sum(times) < ENOUGH_SECONDS:
        times.append(measure())
    return float(np.median(times))


def _fill(bench: Bench, server: Server) -> None:
    """`default` is the small gallery, and `gym` the large one."""
    for name in ("default", "gym"):
        server.api.patch(f"/galleries/{name}", json={"keep_sightings_days": 90})
    sightings.fill(bench, "default", 1000)
    with open_database(bench.settings) as database, database.connect() as connection:
        connection.execute(text(attendance.MONTH))


def _questions(bench: Bench, server: Server) -> Iterator[Feature]:
    client, known = Client(server.url, server.key), bench.enrolled[9][3]

    def post(path: str, files: list[tuple[str, Path]], **fields: object) -> None:
        parts = [(name, file.read_bytes()) for name, file in files]
        server.api.post(path, files=parts, data=fields).raise_for_status()

    def written(name: str, data: bytes) -> Path:
        (bench.folder / name).write_bytes(data)
        return bench.folder / name

    for label, photo in {
        "Identify a small photo": known,
        "Identify 30 faces": written("crowd.jpg", inputs.crowd(bench, 160)),
        "Identify a 12 MP photo": written("large.jpg", saved(inputs.large_photo(bench), "JPEG")),
    }.items():
        yield Feature(
            label,
            partial(post, "/identify", [("image", photo)], sighting=False),
            partial(client.identify, photo, sighting=False),
            partial(tuple, ["identify", photo]),
            partial(
                console.Console.choose, gallery="default", button="Choose a photo", files=photo
            ),
        )
    yield Feature(
        "Verify a photo",
        partial(post, "/verify", [("image", known)], person=known.parent.name),
        partial(client.verify, known, known.parent.name),
        partial(tuple, ["verify", known, "--person", known.parent.name]),
    )
    for label, clip in {
        "Track 3 s of 640×480": written("short.mp4", inputs.walk(bench, (640, 480), 1, 3)),
        "Track 20 s of 1080p": written("long.mp4", inputs.walk(bench, (1920, 1080), 2)),
    }.items():
        yield Feature(
            label,
            partial(post, "/track", [("video", clip)], sighting=False),
            partial(client.track, clip, sighting=False),
            partial(tuple, ["identify", clip]),
            partial(console.Console.choose, gallery="default", button="Choose a clip", files=clip),
        )
    for size in (10, 300):
        photos = bench.strangers[-size:]
        yield Feature(
            f"Group {size} photos",
            partial(post, "/group", [("image", photo) for photo in photos]),
            lambda own=photos: client.request(
                "POST", "/group", body={"image": [*map(Path.read_bytes, own)]}
            ),
            lambda own=photos: ("group", *own, "--out", bench.folder / next(NEW)),
            partial(
                console.Console.choose, gallery="default", button="Choose a photo", files=photos
            ),
        )


def _imports(bench: Bench, server: Server) -> Iterator[Feature]:
    """Each into a new gallery. The client enrols one photo after another."""

    def upload(archive: bytes) -> None:
        job = server.api.start_import(archive, gallery=next(NEW), face="center", force=True)
        while job["state"] != "done":
            time.sleep(0.05)
            job = server.api.read(f"/jobs/{job['id']}", gallery=job["gallery"])

    def one_by_one(photos: list[Path]) -> None:
        client = Client(server.url, server.key, gallery=next(NEW))
        for photo in photos:
            client.enrol(photo.parent.name, photo, face="center", force=True)

    for size in (10, 300):
        photos, folder = bench.strangers[-1000:][:size], bench.folder / next(NEW)
        for photo in photos:
            shutil.copytree(photo.parent, folder / photo.parent.name)
        archive = zipped({f"{one.parent.name}/1.jpg": one.read_bytes() for one in photos})
        yield Feature(
            f"Enrol {size} photos",
            partial(upload, archive),
            partial(one_by_one, photos),
            lambda own=folder: ("enrol", own, "-g", next(NEW), "--face", "center", "--force"),
        )


def _lists(server: Server) -> Iterator[Feature]:
    """The console shows the first screenful of each."""
    month = date.today() - timedelta(30)

    def get(path: str, **query: object) -> None:
        response = server.api.get(path, params=query).raise_for_status()
        if response.content.startswith(b"{") and (cursor := response.json().get("next_cursor")):
            get(path, **query | {"cursor": cursor})

    def download(client: Client, path: str, **query: object) -> None:
        client.download(path, io.BytesIO(), query | {"gallery": client.gallery})

    yield Feature(  # The large gallery's people have no faces. The `import` part reviews many.
        "Review 200 people",
        partial(get, "/review"),
        partial(download, Client(server.url, server.key, gallery="default"), "/review"),
        partial(tuple, ["people", "review"]),
        partial(console.Console.show, gallery="default", page="health"),
    )
    for gallery, people, visits in (("default", "200", "1,000"), ("gym", "5,000", "220,000")):
        client, here = Client(server.url, server.key, gallery=gallery), ("-g", gallery)
        page = partial(partial, console.Console.show, gallery=gallery)
        csv, archive = (server.log.with_name(name) for name in ("out.csv", "out.jsonl.gz"))
        yield Feature(
            f"List {people} people",
            partial(get, "/people", gallery=gallery, limit=1000),
            lambda own=client: list(own.people()),
            partial(tuple, ["people", *here]),
            page(page="people"),
        )
        for label, path, query, arguments, shown in (
            (
                f"{visits} sightings as CSV",
                "/sightings/export",
                {},
                ["sightings", "--out", csv],
                "sightings",
            ),
            (
                f"A month of {people} people as CSV",
                "/attendance/export",
                {"since": str(month)},
                ["attendance", "--since", month, "--out", csv],
                "attendance",
            ),
            (f"Export with {visits} sightings", "/export", {}, ["export", archive], None),
        ):
            yield Feature(
                label,
                partial(get, path, gallery=gallery, **query),
                partial(download, client, path, **query),
                partial(tuple, [*arguments, *here]),
                shown and page(page=shown),
            )
