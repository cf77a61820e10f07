"""The worker that the conformance suite drives."""

import os
import sys
from pathlib import Path
from typing import NotRequired, TypedDict

import pgaq

INSERT = "insert into effects (n, attempt) values (%s, %s)"
POLL = 0.02

env = os.environ
mode = env["SUBJECT_MODE"]
app = pgaq.App(env["SUBJECT_URL"])
queue = app.queue(env["SUBJECT_QUEUE"])


def say(line):
    os.write(sys.stdout.fileno(), f"{line}\n".encode())


def act_out(scope, message, n, act, gate):
    say(f"start {n} {message.attempt}")
    if mode != "leased":
        scope.connection.execute(INSERT, [n, message.attempt])
    if act == "fail":
        raise RuntimeError("probe failed")
    if act == "snooze":
        raise pgaq.Snooze(3600)
    if act == "give_up":
        raise pgaq.GiveUp("probe gave up")
    try:
        while act == "wait" and not Path(gate).exists():
            scope.sleep(POLL)
    except pgaq.Stopped:
        say(f"stopped {n}")
        raise


if mode == "batched":

    class Probe(TypedDict):
        n: int
        act: str
        gate: NotRequired[str]

    @queue.batch(size=10, name="probe")
    def probes(batch, payloads: list[Probe]):
        for message, probe in zip(batch.messages, payloads, strict=True):
            act_out(batch, message, probe["n"], probe["act"], probe.get("gate"))

else:

    @queue.task(lease=float(env["SUBJECT_LEASE"]) if mode == "leased" else None)
    def probe(job, n: int, act: str, gate: str = ""):
        act_out(job, job.message, n, act, gate)
        return {"n": n}


app.run(
    concurrency=int(env["SUBJECT_CONCURRENCY"]),
    grace=float(env["SUBJECT_GRACE"]),
    timeout=float(env["SUBJECT_TIMEOUT"]) if "SUBJECT_TIMEOUT" in env else None,
    drain="SUBJECT_DRAIN" in env,
)
