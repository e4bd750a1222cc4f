"""Keeps memory while there is work, and gives it back afterwards. glibc does neither by itself."""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8  # from malloc.h
LARGEST_IN_HEAP, KEPT_FREE = (
    32 * 2**20,
    128 * 2**20,
)  # bytes; the first is the most that glibc allows
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def tune() -> None:
    """Call before any thread starts.

    There is one heap, since in a thread's own no trim reaches the top 64 MiB. It keeps what one
    frame has freed for the next, which would otherwise pay for new pages.
    """
    if _glibc:
        _glibc.mallopt(M_ARENA_MAX, 1)
        _glibc.mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP)
        _glibc.mallopt(M_TRIM_THRESHOLD, KEPT_FREE)


def give_back() -> None:
    if _glibc:
        _glibc.malloc_trim(0)


@contextmanager
def loading() -> Iterator[None]:
    """Around large imports. What they make stays for good, so no collection need ever walk it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
