"""Writes documents to a folder. A file is no part of a transaction, so this worker takes leases.

Usage: worker.py FOLDER [--drain], with the database in DATABASE_URL or the PG* variables.
"""

import argparse
import os
import sys
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

import psycopg
from psycopg.rows import class_row

QUEUE = "documents"
LEASE = timedelta(minutes=1)


@dataclass(frozen=True)
class Job:
    id: int
    payload: Any
    receipt: str


def lease(db: psycopg.Connection[Any], wait: timedelta) -> Job | None:
    with db.cursor(row_factory=class_row(Job)) as cursor:
        query = "select id, payload, receipt from pgaq.lease(%s, %s, wait => %s)"
        return cursor.execute(query, (QUEUE, LEASE, wait)).fetchone()


def export(job: Job, folder: Path) -> Path:
    """Names the file for the message, so that a second attempt overwrites the first."""
    if not isinstance(job.payload, dict) or not isinstance(job.payload.get("text"), str):
        raise TypeError("the payload has no text")
    path = folder / f"{job.id}.txt"
    path.write_text(job.payload["text"], encoding="utf-8")
    return path


def handle(db: psycopg.Connection[Any], job: Job, folder: Path) -> None:
    try:
        path = export(job, folder)
    except (TypeError, ValueError, OSError) as error:
        # A disk may recover; a bad payload will not.
        action = "retry" if isinstance(error, OSError) else "give_up"
        print(f"document {job.id} failed: {error}", file=sys.stderr)
        db.execute("select pgaq.nack(%s, %s, %s, %s)", (QUEUE, job.receipt, str(error), action))
        return
    # ack is false if the lease ran out. The job is then another worker's, and so is this row.
    db.execute(
        "insert into exports (id, path) select %s, %s where pgaq.ack(%s, %s)",
        (job.id, str(path), QUEUE, job.receipt),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Writes queued documents to a folder.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--drain", action="store_true", help="exit when no document is ready")
    args = parser.parse_args()

    # Autocommit suits a lease, which keeps the message until its ack. Do not call pgaq.dequeue
    # here: under autocommit a dequeue is final, even if the work then fails.
    with psycopg.connect(os.environ.get("DATABASE_URL", ""), autocommit=True) as db:
        while True:
            if job := lease(db, timedelta(seconds=0 if args.drain else 5)):
                handle(db, job, args.folder)
            elif args.drain:
                return


if __name__ == "__main__":
    main()
