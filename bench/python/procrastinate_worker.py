"""procrastinate with an async task and concurrency, as its documentation advises for throughput."""

import harness
import procrastinate
import uvloop

CONCURRENCY = 8

connector = procrastinate.PsycopgConnector(conninfo=harness.URL, max_size=CONCURRENCY)
app = procrastinate.App(connector=connector)


@app.task(name="job", queue="q")
async def job(**_order: object) -> None:
    harness.handled()


async def main() -> None:
    async with app.open_async():
        if harness.ROLE == "migrate":
            await app.schema_manager.apply_schema_async()
            return
        harness.wait_for_go()
        await app.run_worker_async(concurrency=CONCURRENCY)


uvloop.run(main())
