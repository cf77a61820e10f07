"""Carries messages between a queue in Oracle and one in pgaq, while both databases are in use.

    bridge.py from-oracle ORACLE_QUEUE PGAQ_QUEUE [--consumer NAME] [--type JSON|TYPE_NAME]
    bridge.py to-oracle ORACLE_QUEUE PGAQ_QUEUE [--consumer NAME] [--type JSON|TYPE_NAME]

It connects by ORACLE_DSN (user/password@host/service) and DATABASE_URL. The receiving database
commits first, and knows a message that comes again, so a crash loses and doubles nothing. Any
error ends the program; run it under something that starts it again. See docs/cutover.md.
"""

import argparse
import json
import os
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, cast

import oracledb
import psycopg
from psycopg.rows import TupleRow

WAIT_SECONDS = 5
DATE_TYPES = (oracledb.DB_TYPE_DATE, oracledb.DB_TYPE_TIMESTAMP, oracledb.DB_TYPE_TIMESTAMP_TZ)
BYTE_TYPES = (oracledb.DB_TYPE_RAW, oracledb.DB_TYPE_BLOB)

Postgres = psycopg.Connection[TupleRow]


def as_json(value: Any) -> Any:
    """What json.dumps cannot write by itself, in the form that PostgreSQL reads."""
    if isinstance(value, oracledb.DbObject):
        if value.type.iscollection:
            return value.aslist()
        return {it.name.lower(): getattr(value, it.name) for it in value.type.attributes}
    if isinstance(value, oracledb.LOB):
        return value.read()
    if isinstance(value, bytes):
        return "\\x" + value.hex()
    if isinstance(value, datetime | Decimal):
        return str(value)
    raise TypeError(f"the bridge cannot carry a {type(value).__name__}")


def as_oracle(value: Any, kind: Any) -> Any:
    """A value from JSON as one of Oracle's type `kind`."""
    if value is None:
        return None
    if kind in DATE_TYPES:
        return datetime.fromisoformat(value)
    if kind in BYTE_TYPES:
        return bytes.fromhex(value.removeprefix("\\x"))
    if not isinstance(kind, oracledb.DbObjectType):
        return value
    if kind.iscollection:
        return kind.newobject([as_oracle(element, kind.element_type) for element in value])
    made = kind.newobject()
    for attribute in kind.attributes:
        setattr(made, attribute.name, as_oracle(value[attribute.name.lower()], attribute.type))
    return made


def from_oracle(source: oracledb.Queue, postgres: Postgres, queue: str) -> None:
    """Carries one message, if there is one. Its id in Oracle is its de-duplication key here."""
    message = source.deqone()
    if message is None:
        return
    if source.payload_type is None:
        call, payload = "pgaq.enqueue_bytes(%s, %s", message.payload
    else:
        call, payload = "pgaq.enqueue(%s, %s::jsonb", json.dumps(message.payload, default=as_json)
    expiration = timedelta(seconds=message.expiration) if message.expiration >= 0 else None
    postgres.execute(
        f"select {call}, %s, expiration => %s, correlation => %s, dedup_key => %s)",
        [queue, payload, message.priority, expiration, message.correlation, message.msgid.hex()],
    )
    postgres.commit()
    source.connection.commit()


def to_oracle(target: oracledb.Queue, postgres: Postgres, queue: str, consumer: str | None) -> None:
    """Carries one message, if there is one. Oracle notes its id in the same transaction."""
    row = postgres.execute(
        """select id, payload::text, bytes, priority, correlation,
             coalesce(ceil(extract(epoch from expires_at - clock_timestamp()))::int, -1)
           from pgaq.dequeue(%s, consumer => %s, wait => %s)""",
        [queue, consumer, timedelta(seconds=WAIT_SECONDS)],
    ).fetchone()
    if row is not None:
        number, text, payload, priority, correlation, expiration = row
        if target.payload_type is not None:
            payload = as_oracle(json.loads(text, parse_float=Decimal), target.payload_type)
        oracle = target.connection
        if is_first_time(oracle, f"{queue}:{consumer}:{number}"):
            target.enqone(
                oracle.msgproperties(
                    payload=payload,
                    priority=priority,
                    correlation=correlation,
                    expiration=expiration,
                )
            )
        oracle.commit()
    postgres.commit()


def is_first_time(oracle: oracledb.Connection, key: str) -> bool:
    with oracle.cursor() as cursor:
        cursor.execute(
            """insert into pgaq_bridged (id) select :id from dual
               where not exists (select 1 from pgaq_bridged where id = :id)""",
            {"id": key},
        )
        return bool(cursor.rowcount)


def main() -> None:
    parser = argparse.ArgumentParser(description="Carries messages between Oracle AQ and pgaq.")
    parser.add_argument("direction", choices=["from-oracle", "to-oracle"])
    parser.add_argument("oracle_queue")
    parser.add_argument("pgaq_queue")
    parser.add_argument("--consumer", help="the subscriber that the bridge is on the source queue")
    parser.add_argument("--type", help="JSON, or the payload's object type [default: RAW]")
    arguments = parser.parse_args()

    oracle = oracledb.connect(os.environ["ORACLE_DSN"])
    postgres = psycopg.connect(os.environ["DATABASE_URL"])
    kind = arguments.type if arguments.type in (None, "JSON") else oracle.gettype(arguments.type)
    queue = cast(oracledb.Queue, oracle.queue(arguments.oracle_queue, kind))
    while arguments.direction == "to-oracle":
        to_oracle(queue, postgres, arguments.pgaq_queue, arguments.consumer)

    queue.deqoptions.wait = WAIT_SECONDS
    queue.deqoptions.navigation = oracledb.DEQ_FIRST_MSG
    if arguments.consumer:
        queue.deqoptions.consumername = arguments.consumer
    while True:
        from_oracle(queue, postgres, arguments.pgaq_queue)


if __name__ == "__main__":
    main()
