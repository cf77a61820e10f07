import time
from concurrent.futures import ThreadPoolExecutor

import pgaq

PATIENCE = 60
INSERT = "insert into effects values (%s)"


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


def rows(db, query, *parameters):
    return db.execute(query, parameters).fetchall()


class Workers:
    """Workers in threads."""

    def __init__(self):
        self._threads, self._running = ThreadPoolExecutor(), []

    def start(self, app, **options):
        worker = pgaq.Worker(app, **options)
        self._running.append((worker, self._threads.submit(worker.run)))
        return worker

    def stop(self):
        running, self._running = self._running, []
        for worker, _ in running:
            worker.stop()
        return [end.result(PATIENCE) for _, end in running]
