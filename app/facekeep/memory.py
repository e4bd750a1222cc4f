"""Gives memory back to the system after large work. glibc's allocator would keep it for good."""

import ctypes
import platform

M_ARENA_MAX = -8  # from malloc.h
_glibc = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def use_one_heap() -> None:
    """Call before any thread starts. In a thread's own heap, no trim reaches the top 64 MiB.

    A fixed mmap threshold would free it too, but makes every frame pay for new pages.
    """
    if _glibc:
        _glibc.mallopt(M_ARENA_MAX, 1)


def give_back() -> None:
    if _glibc:
        _glibc.malloc_trim(0)
