"""Drives a worker through the conformance cases, in a database of its own. See README.md."""

import argparse
import os
import secrets
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psycopg
from psycopg.conninfo import make_conninfo

from cases import ALL_MODES, CASES
from rig import Rig

FEATURES = {feature for case in CASES for feature in case.needs} | {"errors"}
LOG_LINES_SHOWN = 30


def parse_arguments() -> argparse.Namespace:
    def names(text: str) -> set[str]:
        return set(text.split(","))

    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("--modes", type=names, default=set(ALL_MODES), metavar="MODE,...")
    parser.add_argument("--without", type=names, default=set(), metavar="[MODE:]FEATURE,...")
    parser.add_argument("command", nargs="+", help="the subject")
    arguments = parser.parse_args()
    known = FEATURES | {f"{mode}:{feature}" for mode in ALL_MODES for feature in FEATURES}
    if unknown := (arguments.modes - set(ALL_MODES)) | (arguments.without - known):
        parser.error(f"no such mode or feature: {', '.join(sorted(unknown))}")
    return arguments


@contextmanager
def scratch_database(server: str, pgaq: str) -> Iterator[str]:
    name = f"conformance_{secrets.token_hex(4)}"
    conninfo = make_conninfo(server, dbname=name)
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"create database {name}")
        try:
            subprocess.run([pgaq, "--database-url", conninfo, "install"], check=True)
            with psycopg.connect(conninfo) as db:
                db.execute(Path(__file__).with_name("schema.sql").read_text())
            yield conninfo
        finally:
            admin.execute(f"drop database {name} with (force)")


def report(text: str) -> None:
    print(f"{text}\n", end="", flush=True)  # One write, since the modes run at once.


def conforms(rig: Rig) -> bool:
    """Runs a mode's cases up to the first that fails, on which the later ones would depend."""
    try:
        for case in CASES:
            title = f"{rig.mode}: {case.run.__name__.replace('_', ' ')}"
            if rig.mode not in case.modes:
                continue
            if all(map(rig.has, case.needs)):
                case.run(rig)
                report(f"ok       {title}")
            else:
                report(f"skipped  {title}")
    except Exception:  # noqa: BLE001 (it is reported, and the other modes go on)
        log = rig.log.read_text(errors="replace").splitlines() if rig.log.exists() else []
        tail = "\n".join(log[-LOG_LINES_SHOWN:])
        report(f"FAILED   {title}\n{traceback.format_exc()}The subject's log ends:\n{tail}")
        return False
    finally:
        rig.kill()
    return True


def main() -> int:
    arguments = parse_arguments()
    with (
        scratch_database(os.environ["PGAQ_TEST_URL"], os.environ["PGAQ_BIN"]) as conninfo,
        tempfile.TemporaryDirectory() as folder,
        ThreadPoolExecutor() as threads,
    ):
        rigs = [
            Rig(conninfo, mode, arguments.command, arguments.without, Path(folder))
            for mode in arguments.modes
        ]
        return 0 if all(list(threads.map(conforms, rigs))) else 1


if __name__ == "__main__":
    sys.exit(main())
