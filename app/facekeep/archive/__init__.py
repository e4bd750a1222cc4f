"""The archive: gzipped JSON Lines, as docs/archive.md describes."""

FORMAT, VERSION = "facekeep-archive", 7
