"""Identify, verify and group, and the backends that do so."""
