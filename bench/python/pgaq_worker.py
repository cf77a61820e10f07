"""The Python package's worker, on uvloop like its peers. It checks each payload's types."""

from dataclasses import dataclass

import harness
import uvloop

import pgaq

app = pgaq.App(harness.URL)
queue = app.queue("q")


@dataclass
class Order:
    order: int
    customer: str
    status: str
    total: float
    currency: str
    note: str
    items: int


async def each(
    job: pgaq.AsyncJob,
    order: int,
    customer: str,
    status: str,
    total: float,
    currency: str,
    note: str,
    items: int,
) -> None:
    harness.handled()


async def many(batch: pgaq.AsyncBatch, orders: list[Order]) -> None:
    harness.handled(len(orders))


options: pgaq.WorkerOptions
if harness.ROLE == "batched":
    queue.batch(name="job", size=1000)(many)
    options = {"concurrency": 2}
elif harness.ROLE == "leased":
    queue.task(name="job", lease="1m")(each)
    options = {"concurrency": 100, "prefetch": 900}
else:
    queue.task(name="job")(each)
    options = {"concurrency": 4}

harness.wait_for_go()
uvloop.run(app.run_async(**options))
