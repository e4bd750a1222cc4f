"""Where Facekeep's dependencies have wheels. It also runs before they are installed."""

import platform
import sys

OLDEST_PYTHON, NEWEST_PYTHON, OLDEST_MACOS = (3, 11), (3, 14), 14


def obstacle(system: str, machine: str, macos: str, python: "tuple[int, ...]") -> "str | None":
    if not OLDEST_PYTHON <= python[:2] <= NEWEST_PYTHON:
        return f"Facekeep needs Python 3.11 to 3.14, and this is {python[0]}.{python[1]}."
    if system == "Windows":
        return "Facekeep does not run on Windows itself. Use WSL 2 or Docker."
    too_old = bool(macos) and int(macos.partition(".")[0]) < OLDEST_MACOS
    if system == "Darwin" and (machine != "arm64" or too_old):
        return "On a Mac, Facekeep needs Apple silicon and macOS 14 or later. Or use Docker."
    return None


def check() -> None:
    here = platform.system(), platform.machine(), platform.mac_ver()[0], sys.version_info[:2]
    if message := obstacle(*here):
        sys.exit(message)
