from uuid import uuid4

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import make_url, text

from facekeep.database.engine import Database
from facekeep.database.tables import Base
from facekeep.errors import SetupError

pytestmark = pytest.mark.database


def test_migrations_give_the_schema_that_the_code_declares(database):
    with database.connect() as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "facekeep_version"})
        assert compare_metadata(context, Base.metadata) == []


def test_a_database_from_a_newer_release_is_refused(database):
    with database.connect() as connection:
        connection.execute(text("UPDATE facekeep_version SET version_num = '9999'"))
    with pytest.raises(SetupError, match="newer Facekeep"):
        database.migrate()


def test_an_unreachable_database_is_explained_without_its_password(tmp_path):
    with pytest.raises(SetupError, match="Cannot reach") as caught:
        Database(f"postgresql://user:hunter2@/name?host={tmp_path}").migrate()
    assert "hunter2" not in str(caught.value)


def test_a_missing_privilege_is_not_blamed_on_pgvector(new_database):
    url, role = make_url(new_database(empty=True)), f"user_{uuid4().hex}"
    with Database(url).connect() as connection:
        connection.execute(text(f"CREATE EXTENSION vector; CREATE ROLE {role} LOGIN"))
    with pytest.raises(SetupError, match="permission denied for schema public") as caught:
        Database(url.set(username=role)).migrate()
    assert "vector" not in str(caught.value)
