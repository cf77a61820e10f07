"""Drives the bridge against a real PostgreSQL and a stand-in for Oracle's queue, which fails
between the two commits."""

import os
import sys
from types import SimpleNamespace

import psycopg

sys.path.insert(0, sys.argv[1])
sys.dont_write_bytecode = True
import bridge


class Crash(Exception):
    pass


class Oracle:
    """A connection with one queue of JSON, and the table pgaq_bridged."""

    payload_type = "JSON"
    msgproperties = SimpleNamespace

    def __init__(self, messages):
        self.connection = self
        self.committed = (messages, [])
        self.crashes = None
        self.rollback()

    def rollback(self):
        self.messages, self.keys = (list(it) for it in self.committed)

    def commit(self):
        crashes, self.crashes = self.crashes, None
        if crashes != "before":
            self.committed = (self.messages, self.keys)
        self.rollback()
        if crashes:
            raise Crash

    def deqone(self):
        return self.messages.pop(0) if self.messages else None

    def enqone(self, message):
        self.messages.append(message)

    def cursor(self):
        return self

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def execute(self, _, values):
        self.rowcount = int(values["id"] not in self.keys)
        self.keys.append(values["id"])


def crashing(oracle, when, step):
    oracle.crashes = when
    try:
        step()
    except Crash:
        postgres.rollback()
    else:
        raise AssertionError("it never committed in Oracle")


def message(n):
    return SimpleNamespace(
        payload={"n": n}, msgid=bytes([n]) * 16, priority=n, correlation="c", expiration=-1
    )


postgres = psycopg.connect(os.environ["DATABASE_URL"])
old = Oracle([message(1), message(2)])
crashing(old, "before", lambda: bridge.from_oracle(old, postgres, "q"))
for _ in range(3):
    bridge.from_oracle(old, postgres, "q")
assert old.messages == []

new = Oracle([])
crashing(new, "after", lambda: bridge.to_oracle(new, postgres, "q", None))
for _ in range(2):
    bridge.to_oracle(new, postgres, "q", None)
print([(it.payload, it.priority, it.correlation, it.expiration) for it in new.messages])
