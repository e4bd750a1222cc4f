"""Keeps the planner's statistics from lagging far behind a table that grows quickly.

Every index starts with the gallery. Believing a table all but empty, the planner takes any of
them, and reads a whole gallery to find one row. Autovacuum puts that right only a minute later.
"""

from sqlalchemy import Connection, text

from facekeep.database.tables import Base

_OUTGROWN = text("""
    SELECT relname FROM pg_class
    WHERE oid = ANY(CAST(:tables AS regclass[]))
        AND pg_stat_get_live_tuples(oid) > 1.5 * reltuples + 50
""")


def analyse_outgrown(connection: Connection) -> None:
    for table in connection.scalars(_OUTGROWN, {"tables": list(Base.metadata.tables)}).all():
        connection.execute(text(f"ANALYZE (SKIP_LOCKED) {table}"))
