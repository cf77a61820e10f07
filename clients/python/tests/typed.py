"""What a type checker makes of the public API. mypy reports an ignore that is not needed."""

from dataclasses import dataclass
from typing import assert_type

import psycopg
from sqlalchemy.ext.asyncio import AsyncSession
from sqlalchemy.orm import Session

import pgaq

app = pgaq.App()
mail = app.queue("mail", max_attempts=3)
app.queue("mail", max_atempts=3)  # type: ignore[call-arg]


@dataclass
class Page:
    url: str


@mail.task
def receipt(job: pgaq.Job, order: int) -> None: ...


@mail.task(lease="1m")
async def export(job: pgaq.AsyncJob, order: int) -> None: ...


@app.queue("index").batch(size=10)
def index(batch: pgaq.Batch, pages: list[Page]) -> None: ...


def enqueue(connection: psycopg.Connection, session: Session) -> None:
    assert_type(receipt.enqueue(connection, order=1), int | None)
    assert_type(export.using(delay="1m").enqueue(session, order=1), int | None)
    assert_type(mail.enqueue_many(connection, [1]), list[int | None])
    index.enqueue(connection, Page("/"))
    receipt.enqueue(connection, order="1")  # type: ignore[call-overload]
    index.enqueue(connection, "/")  # type: ignore[call-overload]


async def enqueue_async(connection: psycopg.AsyncConnection, session: AsyncSession) -> None:
    assert_type(await receipt.enqueue(connection, order=1), int | None)
    assert_type(await app.job(session, 1), pgaq.JobStatus | None)
