"""A worker process's side of src/suites/workers/process.rs."""

import os
import sys
import threading
import time
from collections import deque

ROLE = os.environ["PGAQ_BENCH_WORKER"]
URL = os.environ["DATABASE_URL"]

_counts: deque[int] = deque()


def handled(jobs: int = 1) -> None:
    """Counts jobs. Where latency is measured, it says so at once."""
    if ROLE == "each":
        os.write(sys.stdout.fileno(), b"%d\n" % jobs)
    else:
        _counts.append(jobs)


def wait_for_go() -> None:
    """Says that the program is loaded, and returns when it is to start."""
    print(0, flush=True)
    sys.stdin.readline()
    threading.Thread(target=_report, daemon=True).start()
    threading.Thread(target=_end_with_input, daemon=True).start()


def _report() -> None:
    while True:
        time.sleep(0.01)
        if total := sum(_counts.popleft() for _ in range(len(_counts))):
            print(total, flush=True)


def _end_with_input() -> None:
    sys.stdin.read()
    os._exit(0)
