"""Runs migrations on the service's connection, or on FACEKEEP_DATABASE_URL for `alembic`."""

import os

from alembic import context
from sqlalchemy import Connection

from facekeep.database.engine import Database
from facekeep.database.tables import Base


def run(connection: Connection) -> None:
    context.configure(
        connection=connection, target_metadata=Base.metadata, version_table="facekeep_version"
    )
    with context.begin_transaction():
        context.run_migrations()


if "connection" in context.config.attributes:
    run(context.config.attributes["connection"])
else:
    with Database(os.environ["FACEKEEP_DATABASE_URL"]).transaction() as own:
        run(own)
