"""One database for the run, owned by a role that is no superuser. Each test has its own queue."""

import os
import secrets
import subprocess

import psycopg
import pytest
from kit import Workers
from psycopg.conninfo import make_conninfo

import pgaq


@pytest.fixture(scope="session")
def new_database():
    server, owner = os.environ["PGAQ_TEST_URL"], f"python_{secrets.token_hex(4)}"
    names = []
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"create role {owner} login password 'secret'")
        # Otherwise off on a server that allows prepared transactions.
        admin.execute(f"alter role {owner} set pgaq.notify = on")

        def create(options=""):
            names.append(f"{owner}_{len(names)}")
            admin.execute(f"create database {names[-1]} owner {owner} {options}")
            return make_conninfo(server, dbname=names[-1], user=owner, password="secret")

        yield create
        for name in names:
            admin.execute(f"drop database {name} with (force)")
        admin.execute(f"drop role {owner}")


@pytest.fixture(scope="session")
def url(new_database):
    url = new_database()
    pgaq.App(url).install()
    return url


@pytest.fixture(scope="session")
def _observer(url):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("create table effects (n int unique deferrable initially deferred)")
        yield connection


@pytest.fixture
def db(_observer):
    """An autocommit connection, and an empty table `effects`."""
    _observer.execute("delete from effects")
    return _observer


@pytest.fixture
def effects(db):
    return lambda: [n for (n,) in db.execute("select n from effects order by n")]


@pytest.fixture
def app(url):
    return pgaq.App(url)


@pytest.fixture
def name():
    return f"it's 100% {{q}} {secrets.token_hex(4)}"


@pytest.fixture
def queue(app, name):
    return app.queue(name, max_attempts=2, retry_delay=0)


@pytest.fixture
def workers():
    workers = Workers()
    yield workers
    workers.stop()


@pytest.fixture(scope="session")
def command():
    """Runs the pgaq command, and gives what it printed."""
    return lambda *args: subprocess.check_output([os.environ["PGAQ_BIN"], *args], text=True)
