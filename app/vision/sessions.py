"""Sessions that use one core each under load, and several when a request has them to itself."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

import numpy as np


class Session(Protocol):
    def run(self, outputs: None, inputs: dict[str, np.ndarray], /) -> list[np.ndarray]: ...


class Load:
    """Counts the threads that are at work on a photo."""

    def __init__(self) -> None:
        self._threads: set[int] = set()

    @property
    def light(self) -> bool:
        return len(self._threads) <= 1

    @contextmanager
    def working(self) -> Iterator[None]:
        self._threads.add(threading.get_ident())
        try:
            yield
        finally:
            self._threads.discard(threading.get_ident())


class ElasticSession:
    def __init__(self, narrow: Session, wide: Session, load: Load) -> None:
        self._narrow, self._wide, self._load = narrow, wide, load

    def run(self, outputs: None, inputs: dict[str, np.ndarray], /) -> list[np.ndarray]:
        return (self._wide if self._load.light else self._narrow).run(outputs, inputs)
