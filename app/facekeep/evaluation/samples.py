"""A data set as arrays, computed by the service's vision code and cached."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
from rich.console import Console
from rich.progress import track

from facekeep import vision
from facekeep.errors import FacekeepError, InvalidInputError
from facekeep.imports.sources.entries import Entry
from facekeep.names import name_key

T = TypeVar("T")
Describe = Callable[[bytes], tuple[np.ndarray, bool]]  # a photo → its vector, and whether flawed


@dataclass(frozen=True)
class Samples:
    paths: list[str]
    people: np.ndarray  # (n,), numbered from 0
    vectors: np.ndarray  # (n, d), zero where no face was found
    found: np.ndarray  # (n,) bool
    flawed: np.ndarray  # (n,) bool

    @cached_property
    def photos_of(self) -> list[np.ndarray]:
        order = np.argsort(self.people, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.people[order])) + 1)

    def subset(self, rows: np.ndarray) -> "Samples":
        return Samples(
            [], self.people[rows], self.vectors[rows], self.found[rows], self.flawed[rows]
        )

    def joined(self, other: "Samples") -> "Samples":
        arrays = ("people", "vectors", "found", "flawed")
        return Samples(
            [], *(np.concatenate([getattr(s, a) for s in (self, other)]) for a in arrays)
        )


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
    known: dict[str, tuple[np.ndarray, bool]] = {}
    if file.exists():
        with np.load(file) as saved:
            pairs = zip(saved["vectors"], saved["flawed"], strict=True)
            known = dict(zip(saved["digests"].tolist(), pairs, strict=True))
    before = len(known)

    def one(entry: Entry) -> tuple[np.ndarray, bool] | None:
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
            vectors, flawed = zip(*known.values(), strict=True)
            partial = file.with_suffix(".part.npz")
            np.savez(partial, digests=list(known), vectors=vectors, flawed=flawed)
            partial.replace(file)
    if not (any_result := next(filter(None, results), None)):
        raise InvalidInputError("No photo could be read and shows a face. Check the paths.")
    filled = [result or (np.zeros_like(any_result[0]), True) for result in results]
    return Samples(
        [entry.path for entry in entries],
        np.unique([name_key(entry.person) for entry in entries], return_inverse=True)[1],
        np.array([vector for vector, _ in filled]),
        np.array([result is not None for result in results]),
        np.array([flaw for _, flaw in filled]),
    )
