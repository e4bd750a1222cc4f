"""Converted graphs are kept in a folder, which a child process fills once."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from facekeep.errors import SetupError


def converted(folder: Path, converter: str, source: Callable[[], Path]) -> Path:
    """`folder`, once the module `converter` of this package has filled it from `source()`."""
    if not folder.exists():
        file = source()
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_name(f".{folder.name}.lock")):
                if not folder.exists():
                    _convert(converter, file, folder)
        except OSError as error:
            raise SetupError(
                f"Cannot write converted networks to {folder.parent}: {error}"
            ) from error
    return folder


def _convert(converter: str, source: Path, folder: Path) -> None:
    print(f"Converting {source.name} for ONNX Runtime. This happens once.", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        out = Path(scratch, "networks")
        out.mkdir()
        # -P: files where the user stands must not shadow installed packages.
        command = [sys.executable, "-P", "-m", f"{__package__}.{converter}", str(source), str(out)]
        child = subprocess.run(command, capture_output=True, text=True)
        if child.returncode:
            cause = child.stderr.strip().rpartition("\n")[2] or f"exit status {child.returncode}"
            raise SetupError(f"Cannot convert {source}: {cause}")
        out.rename(folder)
