"""A data set as arrays, computed by the service's vision code and cached."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from rich.console import Console
from rich.progress import track

from facekeep import vision
from facekeep.errors import FacekeepError, InvalidInputError
from facekeep.imports.sources.entries import Entry
from facekeep.matching.views import is_turned
from facekeep.names import name_key
from facekeep.vision.observations import Observation
from facekeep.vision.quality import Flaw

T = TypeVar("T")
ARRAYS = ("people", "vectors", "found", "flawed", "quality", "turned", "covered")


class Described(NamedTuple):
    """What is kept of one photo."""

    vector: np.ndarray
    flawed: bool = False
    quality: float = 1
    turned: bool = False  # and has no other flaw
    covered: bool = False

    @classmethod
    def of(cls, seen: Observation) -> "Described":
        flaws = seen.flaws
        return cls(
            seen.embedding, bool(flaws), seen.quality, is_turned(flaws), Flaw.COVERED in flaws
        )


Describe = Callable[[bytes], Described]


@dataclass(frozen=True)
class Samples:
    paths: list[str]
    people: np.ndarray  # (n,), numbered from 0
    vectors: np.ndarray  # (n, d), zero where no face was found
    found: np.ndarray  # (n,) bool
    flawed: np.ndarray  # (n,); this and the rest are as in `Described`
    quality: np.ndarray
    turned: np.ndarray
    covered: np.ndarray

    @cached_property
    def photos_of(self) -> list[np.ndarray]:
        order = np.argsort(self.people, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.people[order])) + 1)

    def subset(self, rows: np.ndarray) -> "Samples":
        return Samples([], *(getattr(self, name)[rows] for name in ARRAYS))

    def joined(self, other: "Samples") -> "Samples":
        return Samples(
            [], *(np.concatenate([getattr(s, a) for s in (self, other)]) for a in ARRAYS)
        )

    @classmethod
    def of(cls, paths: list[str], people: np.ndarray, seen: Sequence[Described | None]) -> Self:
        blank = Described(np.zeros_like(next(filter(None, seen)).vector), True)
        vectors, *rest = map(np.array, zip(*(one or blank for one in seen), strict=True))
        return cls(paths, people, vectors, np.array([bool(one) for one in seen]), *rest)


def progress(steps: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    console = Console(stderr=True)
    return track(steps, label, total, console=console, transient=console.is_terminal)


def describe_all(
    entries: Sequence[Entry], describe: Describe, label: str, cache: Path, threads: int
) -> Samples:
    """`label` must change with the weights. The cache follows file contents and the vision code."""
    code = sorted(Path(vision.__file__).parent.rglob("*.py"))
    version = hashlib.sha256(b"".join(file.read_bytes() for file in code)).hexdigest()
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    file = cache / f"{label}-{version[:12]}.npz"
    known: dict[str, Described] = {}
    if file.exists():
        with np.load(file) as saved:
            rows = map(Described, *(saved[name] for name in Described._fields))
            known = dict(zip(saved["digests"].tolist(), rows, strict=True))
    before = len(known)

    def one(entry: Entry) -> Described | None:
        try:
            data = entry.read()
            if (digest := hashlib.sha256(data).hexdigest()) not in known:
                known[digest] = describe(data)
            return known[digest]
        except FacekeepError:
            return None

    pool = ThreadPoolExecutor(threads)
    try:
        results = list(progress(pool.map(one, entries), label, len(entries)))
    finally:  # an interrupted run keeps what it has
        pool.shutdown(cancel_futures=True)
        if len(known) > before:
            columns: dict[str, Any] = dict(
                zip(Described._fields, zip(*known.values(), strict=True), strict=True)
            )
            partial = file.with_suffix(".part.npz")
            np.savez(partial, digests=list(known), **columns)
            partial.replace(file)
    if not any(results):
        raise InvalidInputError("No photo could be read and shows a face. Check the paths.")
    people = np.unique([name_key(entry.person) for entry in entries], return_inverse=True)[1]
    return Samples.of([entry.path for entry in entries], people, results)
