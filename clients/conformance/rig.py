"""What the cases of one mode work with: a queue, a subject, and the network between them."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psycopg
from psycopg.types.json import Jsonb

from proxy import Proxy
from subject import Subject

# Seconds. A deadline is only ever reached by a failure, so it allows for an overloaded machine.
DEADLINE = 60
POLL = 0.03
LEASE = 4
NEVER = 3600

CONCURRENCY = 3
MAX_ATTEMPTS = 3

numbers = itertools.count(1)


class Nonconforming(Exception):
    """The subject did not do what a worker must."""


def expect(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise Nonconforming(f"{what}: expected {wanted!r}, found {found!r}")


@dataclass(frozen=True)
class Job:
    id: int
    n: int
    gate: Path

    def release(self) -> None:
        """Lets a handler that waits go on."""
        self.gate.touch()


@dataclass(frozen=True)
class Death:
    attempts: int
    reason: str
    error: str | None


class Rig:
    def __init__(
        self, conninfo: str, mode: str, command: list[str], without: set[str], folder: Path
    ) -> None:
        self.mode = self.queue = mode
        self.log = folder / f"{mode}.log"
        self.db = psycopg.connect(conninfo, autocommit=True)
        self.proxy = Proxy(self.db.info.host, self.db.info.port)
        self._command, self._without, self._folder = command, without, folder
        self._subject: Subject | None = None
        self.db.execute("select pgaq.create_queue(%s)", [self.queue])

    def has(self, feature: str) -> bool:
        return not {feature, f"{self.mode}:{feature}"} & self._without

    def value(self, query: str, *arguments: object) -> Any:
        """The first value of a query, or None if it has no row."""
        row = self.db.execute(query, arguments).fetchone()
        return row and row[0]

    def empty_queue(self, max_attempts: int = MAX_ATTEMPTS) -> None:
        self.value("select pgaq.purge_queue(%s)", self.queue)
        self.value("select pgaq.alter_queue(%s, max_attempts => %s)", self.queue, max_attempts)

    @property
    def subject(self) -> Subject:
        assert self._subject, "a case starts the subject first"
        return self._subject

    def start(self, **settings: object) -> None:
        info = self.db.info
        login = f"{quote(info.user, safe='')}:{quote(info.password or 'unused', safe='')}"
        usual = {
            "url": f"postgres://{login}@127.0.0.1:{self.proxy.port}/{info.dbname}?sslmode=disable",
            "queue": self.queue,
            "mode": self.mode,
            "concurrency": CONCURRENCY,
            "lease": LEASE,
            "grace": NEVER,
        }
        self._subject = Subject(self._command, usual | settings, self.log)

    def kill(self) -> None:
        if self._subject:
            self._subject.kill()
        self._subject = None

    def expect_clean_exit(self) -> None:
        status = self.subject.process.wait(DEADLINE)
        # A JVM that has run its shutdown hooks exits with 128 plus the signal.
        expect("the exit status", 0 if status == 143 else status, 0)

    def until(self, what: str, condition: Callable[[], object]) -> None:
        """Waits for something that the subject must bring about, and stay alive for."""
        deadline = time.monotonic() + DEADLINE
        while not condition():
            if (status := self.subject.process.poll()) is not None:
                raise Nonconforming(f"it exited with {status} while waiting until {what}")
            if time.monotonic() > deadline:
                raise Nonconforming(f"gave up waiting until {what}")
            time.sleep(POLL)

    def send(
        self,
        act: str = "ok",
        *,
        trap: str | None = None,
        task: str = "probe",
        delay: str | None = None,
        **fields: object,
    ) -> Job:
        n = next(numbers)
        gate = self._folder / f"gate-{n}"
        if trap:
            self.db.execute("insert into traps values (%s, %s)", [n, trap])
        payload = {"n": n, "act": act, "gate": str(gate)} | fields
        enqueue = "select pgaq.enqueue(%s, %s, headers => %s, delay => coalesce(%s::interval, '0'))"
        return Job(
            self.value(enqueue, self.queue, Jsonb(payload), Jsonb({"task": task}), delay), n, gate
        )

    def send_many(self, count: int) -> list[Job]:
        with self.db.transaction():
            return [self.send() for _ in range(count)]

    def occupy_a_handler(self) -> Job:
        """Gives a job whose handler runs until it is released."""
        job = self.send("wait")
        self.until("the handler starts", lambda: self.subject.attempts_at(job.n))
        return job

    def state(self, job: Job) -> list[Any] | None:
        """The state and the failed attempts of a message that is still in the queue."""
        query = (
            "select jsonb_build_array(state, attempts) from pgaq.messages(%s, only_id => %s) "
            "where state <> 'dead'"
        )
        found: list[Any] | None = self.value(query, self.queue, job.id)
        return found

    def death(self, job: Job) -> Death | None:
        query = "select attempts, reason, last_error from pgaq.dead_letters(%s) where id = %s"
        row = self.db.execute(query, [self.queue, job.id]).fetchone()
        return Death(*row) if row else None

    def effects(self, job: Job) -> list[int]:
        """The attempts whose writes were committed."""
        query = "select array(select attempt from effects where n = %s)"
        return list(self.value(query, job.n))

    def expect_done(self, *jobs: Job, attempt: int | None = None) -> None:
        """Waits until each job is processed, and checks that its write happened once."""
        for job in jobs:
            self.until(f"job {job.n} ends", lambda: not self.state(job))  # noqa: B023
            expect(f"the death of job {job.n}", self.death(job), None)
            self.until(f"job {job.n} is seen", lambda: self.subject.attempts_at(job.n))  # noqa: B023
            last = self.subject.attempts_at(job.n)[-1]
            expect(f"the last attempt at job {job.n}", last, attempt or last)
            expect(f"the writes of job {job.n}", self.effects(job), [last] * self.writes)

    def expect_dead(self, job: Job, attempts: int, error: str | None = None) -> None:
        """Waits until a job is dead, with an error that contains `error` if that is given."""

        def is_dead() -> bool:
            death = self.death(job)
            if death is None:
                return False
            expect(f"the attempts at job {job.n}", death.attempts, attempts)
            if error is None or not self.has("errors"):
                return True
            return death.error is not None and error in death.error

        self.until(f"job {job.n} is dead with the error {error!r}", is_dead)
        expect(f"the writes of job {job.n}", self.effects(job), [])

    @property
    def writes(self) -> bool:
        """Whether handlers write in the job's transaction."""
        return self.mode != "leased"
