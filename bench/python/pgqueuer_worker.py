"""pgqueuer on asyncpg and uvloop, as its own command runs it, with its autovacuum settings."""

import json

import asyncpg
import harness
import uvloop
from pgqueuer import PgQueuer, Queries
from pgqueuer.db import AsyncpgDriver
from pgqueuer.models import Job

# Of 100, 500, 1,000 and 2,500, a job costs the least CPU with this. Its default is 10.
BATCH_SIZE = 1000


async def main() -> None:
    driver = AsyncpgDriver(await asyncpg.connect(harness.URL))
    if harness.ROLE == "migrate":
        await Queries(driver).install()
        await Queries(driver).optimize_autovacuum()
        return
    worker = PgQueuer(driver)

    @worker.entrypoint("job")
    async def job(job: Job) -> None:
        json.loads(job.payload)
        harness.handled()

    harness.wait_for_go()
    await worker.run(batch_size=BATCH_SIZE)


uvloop.run(main())
