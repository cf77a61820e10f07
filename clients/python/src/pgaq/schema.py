"""Installs and upgrades pgaq's SQL. It is the same SQL that the `pgaq` command installs."""

import random
import time
from importlib.resources import files
from typing import Any

import psycopg
from psycopg.rows import scalar_row

_TRIES = 6
_FIRST_PAUSE = 0.2

HAS_ORACLE_LAYER = "select to_regnamespace('pgaq_oracle') is not null"


def install(connection: psycopg.Connection[Any], *, oracle: bool = False) -> None:
    """Installs or upgrades pgaq, with the Oracle layer if that is asked for or there already.

    It is safe to run twice at once, and under load. Inside a transaction, it joins that.
    """
    joins = connection.info.transaction_status != psycopg.pq.TransactionStatus.IDLE
    with connection.transaction():
        oracle = oracle or _value(connection, HAS_ORACLE_LAYER)
    if joins:
        connection.execute(script(oracle=oracle).encode())
        return
    installer, sweep = statements(oracle=oracle)
    _run_patiently(connection, installer)
    # One sweep drops only so many retired functions, so it is repeated until it drops none.
    while _run_patiently(connection, sweep) < 0:
        pass


def script(*, oracle: bool = False) -> str:
    """The SQL for a migration tool. It joins the transaction that it is run in."""
    return "".join(statements(oracle=oracle))


def statements(*, oracle: bool = False) -> list[str]:
    """The statements of `script`, for a driver that takes one at a time."""
    return [_text("install_oracle.sql" if oracle else "install.sql"), _text("sweep.sql")]


def _run_patiently(connection: psycopg.Connection[Any], statement: str) -> int:
    """Runs a statement in a transaction, and says by how many functions the database grew.

    Rather than make calls wait long for a lock, an upgrade steps back. It is then tried again.
    """
    count = "select count(*) from pg_catalog.pg_proc"
    tried = 0
    while True:
        try:
            with connection.transaction():
                # An installer that has waited for another must see what that one did.
                connection.execute("set transaction isolation level read committed")
                connection.execute("set local statement_timeout = 0")
                before = _value(connection, count)
                connection.execute(statement.encode(), prepare=False)
                return int(_value(connection, count) - before)
        except (psycopg.errors.LockNotAvailable, psycopg.errors.DeadlockDetected):
            if (tried := tried + 1) == _TRIES:
                raise
            time.sleep(_FIRST_PAUSE * 2**tried * random.uniform(0.5, 1))


def _value(connection: psycopg.Connection[Any], query: str) -> Any:
    return connection.cursor(row_factory=scalar_row).execute(query.encode()).fetchone()


def _text(name: str) -> str:
    return (files("pgaq") / "sql" / name).read_text("ascii")
