#!/usr/bin/env python3
"""A till that works offline, with nothing but Python's own sqlite3. See README.md."""

import argparse
import json
import sqlite3
import sys
from contextlib import closing

TABLES = """
    create table if not exists prices (item text primary key, cents integer not null);
    create table if not exists sales (id integer primary key, item text not null, cents integer);
"""


def take_prices(db: sqlite3.Connection) -> None:
    """Stores the prices that have come down. They commit together with the reader's position."""
    with db:
        db.execute("begin immediate")
        unread = db.execute(
            "select position, payload from pgaq_unread"
            " where queue = 'prices' and consumer = '' order by position"
        ).fetchall()
        for position, payload in unread:
            db.execute("replace into prices values (:item, :cents)", json.loads(payload))
            db.execute("insert into pgaq_ack (queue, position) values ('prices', ?)", (position,))


def sell(db: sqlite3.Connection, item: str) -> int:
    """Stores a sale and its message, or neither. Gives the price."""
    with db:
        db.execute("begin immediate")
        price = db.execute("select cents from prices where item = ?", (item,)).fetchone()
        if price is None:
            raise LookupError(f"{item} has no price yet")
        cents = int(price[0])
        sale = db.execute("insert into sales (item, cents) values (?, ?)", (item, cents)).lastrowid
        message = json.dumps({"sale": sale, "item": item, "cents": cents})
        db.execute("insert into pgaq_enqueue (queue, payload) values ('sales', ?)", (message,))
    return cents


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("item")
    arguments = parser.parse_args()
    try:
        with closing(sqlite3.connect(arguments.file, isolation_level=None)) as db:
            db.executescript(TABLES)
            take_prices(db)
            print(f"Sold {arguments.item} for {sell(db, arguments.item)} cents.")
    except (LookupError, sqlite3.Error) as error:
        sys.exit(f"No sale: {error}")


if __name__ == "__main__":
    main()
