"""The worker's command line, for `python -m pgaq` and for Django's `pgaq_worker`."""

from argparse import ArgumentParser
from collections.abc import Mapping
from typing import Any

from ._app import App
from ._durations import seconds
from ._options import WorkerOptions


def duration(text: str) -> float:
    return seconds(float(text) if text.replace(".", "").isdigit() else text)


def add_worker_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--queue", action="append", dest="queues", metavar="NAME", help="default: all with a task")
    add("--concurrency", type=int, help="handlers at once, for each queue (default: 1)")
    add("--drain", action="store_true", help="exit when the queues are empty")
    add("--timeout", type=duration, help="how long a handler may run, such as 5m")
    add("--grace", type=duration, help="how long handlers get after SIGTERM (default: 25s)")
    add("--prefetch", type=int, help="leased jobs that may wait for a free handler")
    add("--poll-interval", type=duration, help="the longest pause between looks (default: 250ms)")


def run_worker(app: App, arguments: Mapping[str, Any]) -> str:
    """Runs a worker, and gives a sentence on what it did."""
    names = WorkerOptions.__annotations__
    summary = app.run(**{k: v for k, v in arguments.items() if k in names and v is not None})
    return f"Jobs processed: {summary.processed}. Failed attempts: {summary.failed}."
