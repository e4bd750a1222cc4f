"""Postgres itself: the engine, the embedded server, tables and paging."""
