import pytest
from sqlalchemy import func, select
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

import pgaq


class Base(DeclarativeBase): ...


class Effect(Base):
    __tablename__ = "effects"
    n: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)


@pytest.mark.parametrize("lease", [None, "1m"])
def test_a_session_commits_only_with_its_job(lease, app, db, queue, effects):
    follow_up = queue.task(name="follow_up", lease=lease)(lambda job: None)

    @queue.task(lease=lease)
    def plain(job, n: int, fails: bool):
        job.session.add(Effect(n=n))
        follow_up.enqueue(job.session)
        job.session.commit()
        job.session.add(Effect(n=n + 1))
        job.session.flush()
        job.session.rollback()
        job.session.add(Effect(n=n + 2))
        if fails:
            raise pgaq.GiveUp("no")

    @queue.task(lease=lease)
    async def awaited(job, n: int, fails: bool):
        await job.begin()
        job.session.add(Effect(n=n))
        await follow_up.enqueue(job.session)
        await job.session.commit()
        job.session.add(Effect(n=n + 1))
        assert await job.session.scalar(select(func.max(Effect.n))) == n + 1
        await job.session.rollback()
        job.session.add(Effect(n=n + 2))
        if fails:
            raise pgaq.GiveUp("no")

    for n, task in [(10, plain), (30, awaited)]:
        task.enqueue(db, n=n, fails=True)
        task.enqueue(db, n=n + 10, fails=False)
    assert app.run(drain=True) == pgaq.Summary(processed=4, failed=2)
    assert effects() == [20, 22, 40, 42]
