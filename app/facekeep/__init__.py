"""Facekeep: face identification that knows when to say "unknown"."""
