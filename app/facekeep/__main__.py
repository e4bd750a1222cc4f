"""The `facekeep` command. It checks the platform before importing anything that might not load."""

from facekeep import platforms


def main() -> None:
    platforms.check()
    from facekeep.cli.main import main as run

    run()


if __name__ == "__main__":
    main()
