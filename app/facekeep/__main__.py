"""The `facekeep` command. It checks the platform before importing anything that might not load."""

import gc

from facekeep import memory, platforms


def main() -> None:
    platforms.check()
    with memory.loading():
        from facekeep.cli.main import main as run
    try:
        run()
    finally:
        gc.freeze()  # or Python would walk every object once more before it exits


if __name__ == "__main__":
    main()
