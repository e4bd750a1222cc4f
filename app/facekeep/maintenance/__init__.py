"""Erasure, export, restore, checks, and moves between backends."""
