import io

import psycopg
import pytest
from alembic.operations import Operations
from alembic.runtime.migration import MigrationContext
from kit import rows
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import NullPool, create_engine

import pgaq
import pgaq.alembic


@pytest.mark.parametrize("flags", [[], ["--oracle"]])
def test_the_script_is_the_commands(flags, command):
    printed = command("install", "--print", "--no-transaction", *flags)
    # Not an assertion on the texts, whose difference pytest would take minutes to work out.
    is_same = pgaq.schema.script(oracle=bool(flags)).strip() == printed.strip()
    assert is_same


def test_alembic_installs_in_the_migrations_transaction(new_database):
    url = new_database("encoding 'LATIN1' locale 'C' template template0")
    app = pgaq.App(url)

    @app.queue("q", max_attempts=1).task
    def fail(job):
        raise pgaq.GiveUp("\xe9 \N{BALLOT X}")

    parameters = conninfo_to_dict(url)
    engine = create_engine("postgresql+psycopg://", connect_args=parameters, poolclass=NullPool)
    with engine.begin() as connection, Operations.context(MigrationContext.configure(connection)):
        pgaq.alembic.install()
        app.declare(connection)
        job = fail.enqueue(connection)
        with pytest.raises(pgaq.NotInstalledError, match=r"app\.install"):
            app.run()

    app.run(drain=True)
    with psycopg.connect(url) as db:
        assert app.job(db, job).last_error == "\xe9 <U+2717>"


def test_alembic_prints_the_script_when_offline():
    output = io.StringIO()
    options = {"as_sql": True, "output_buffer": output}
    with Operations.context(MigrationContext.configure(dialect_name="postgresql", opts=options)):
        pgaq.alembic.install()
    is_same = output.getvalue().strip() == pgaq.schema.script().strip()
    assert is_same


def test_an_install_mends_a_database_and_keeps_its_jobs(app, db, queue):
    job = queue.enqueue(db, 1)
    db.execute("drop function pgaq.has_unfinished")
    app.install()
    assert rows(db, "select pgaq.has_unfinished(%s)", queue.name) == [(False,)]
    assert app.job(db, job).state == "ready"
