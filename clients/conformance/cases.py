"""What every worker must do.

Starting a process is the costly part. So the cases run in order, and one that starts no subject
goes on with the one before it.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass

from rig import CONCURRENCY, LEASE, MAX_ATTEMPTS, Job, Nonconforming, Rig, expect

MOST_ROUND_TRIPS = 3
ALL_MODES = ("transactional", "batched", "leased")


@dataclass(frozen=True)
class Case:
    run: Callable[[Rig], None]
    needs: tuple[str, ...]
    modes: tuple[str, ...]


CASES: list[Case] = []


def case(
    *needs: str, modes: tuple[str, ...] = ALL_MODES
) -> Callable[[Callable[[Rig], None]], None]:
    """Adds a case, for the subjects that have these features."""
    return lambda run: CASES.append(Case(run, needs, modes))


# One worker through the outcomes of a job, and through failures around it.


@case()
def each_job_is_handled_once(rig: Rig) -> None:
    rig.empty_queue()
    jobs = rig.send_many(25)
    rig.start()
    rig.expect_done(*jobs, attempt=1)
    expect("the calls of each job", {len(rig.subject.attempts_at(job.n)) for job in jobs}, {1})


@case()
def a_failing_job_dies_and_charges_no_other(rig: Rig) -> None:
    with rig.db.transaction():
        before, failing, after = rig.send(), rig.send("fail"), rig.send()
    rig.expect_dead(failing, MAX_ATTEMPTS, "probe failed")
    rig.expect_done(before, after, attempt=1)


@case(modes=("transactional", "batched"))
def a_refused_commit_is_a_failed_attempt(rig: Rig) -> None:
    with rig.db.transaction():
        refused, other = rig.send(trap="refuse_commit"), rig.send()
    rig.expect_dead(refused, MAX_ATTEMPTS, "probe refused at commit")
    rig.expect_done(other, attempt=1)


@case()
def a_payload_that_does_not_fit_is_a_failed_attempt(rig: Rig) -> None:
    with rig.db.transaction():
        unfit, other = rig.send(n="seven"), rig.send()
    rig.expect_dead(unfit, MAX_ATTEMPTS, error="")
    rig.expect_done(other, attempt=1)


@case("tasks")
def an_unknown_task_is_a_failed_attempt(rig: Rig) -> None:
    with rig.db.transaction():
        unknown, other = rig.send(task="nonesuch"), rig.send()
    rig.expect_dead(unknown, MAX_ATTEMPTS, "nonesuch")
    rig.expect_done(other, attempt=1)
    expect("the calls of the handler", rig.subject.attempts_at(unknown.n), [])


@case("snooze")
def a_snooze_is_no_attempt(rig: Rig) -> None:
    job = rig.send("snooze")
    rig.until("the job waits uncharged", lambda: rig.state(job) == ["waiting", 0])
    expect("its writes", rig.effects(job), [])


@case("give_up")
def giving_up_ends_a_job_at_once(rig: Rig) -> None:
    rig.expect_dead(rig.send("give_up"), 1, "probe gave up")


@case("results", modes=("transactional", "leased"))
def a_result_is_kept(rig: Rig) -> None:
    rig.value("select pgaq.alter_queue(%s, history => '1 day')", rig.queue)
    job = rig.send()
    rig.expect_done(job)
    expect("the result", rig.value("select result from pgaq.job(%s)", job.id), {"n": job.n})


@case("cancel", modes=("leased",))
def a_cancelled_handler_is_stopped(rig: Rig) -> None:
    job = rig.occupy_a_handler()
    cancel = "select pgaq.cancel(%s, %s, running => true)"
    expect("what cancel gives", rig.value(cancel, rig.queue, job.id), True)
    rig.until("the handler is stopped", lambda: rig.subject.has_stopped(job.n))
    rig.until("the job is gone", lambda: not rig.state(job))
    expect("its death", rig.death(job), None)


@case("announce", modes=("leased",))
def a_busy_worker_is_listed(rig: Rig) -> None:
    jobs = [rig.occupy_a_handler() for _ in range(CONCURRENCY)]
    listed = "select from pgaq.workers where queue = %s and not idle"
    rig.until("it is listed as busy", lambda: rig.value(f"select exists ({listed})", rig.queue))
    for job in jobs:
        job.release()
    rig.expect_done(*jobs, attempt=1)


@case(modes=("leased",))
def a_lease_is_renewed_also_after_a_lost_connection(rig: Rig) -> None:
    job = rig.occupy_a_handler()
    rig.proxy.cut()
    time.sleep(LEASE + 0.2)
    job.release()
    rig.expect_done(job, attempt=1)


@case(modes=("transactional", "batched"))
def a_lost_connection_undoes_the_handlers_writes(rig: Rig) -> None:
    # A free handler's take could get a job as its own connection ends too: a further attempt.
    jobs = [rig.occupy_a_handler() for _ in range(CONCURRENCY)]
    rig.proxy.cut()
    for job in jobs:
        job.release()
    rig.expect_done(*jobs, attempt=2)


@case(modes=("leased",))
def a_handler_is_stopped_when_its_lease_is_lost(rig: Rig) -> None:
    job = rig.occupy_a_handler()
    rig.proxy.is_down = True
    rig.proxy.cut()
    rig.until("the handler is stopped", lambda: rig.subject.has_stopped(job.n))
    take_over = "select pgaq.ack(%s, receipt) from pgaq.lease(%s, '1 h', id => %s)"
    rig.until("another can take it", lambda: rig.value(take_over, rig.queue, rig.queue, job.id))


@case()
def an_outage_is_waited_out(rig: Rig) -> None:
    rig.proxy.is_down = True
    rig.proxy.cut()
    rig.until("it has tried to connect again", lambda: rig.proxy.refusals >= 3)
    jobs = rig.send_many(5)
    rig.proxy.is_down = False
    rig.expect_done(*jobs, attempt=1)


def bring_to_last_attempt(rig: Rig, job: Job) -> None:
    fail = "select pgaq.nack(%s, receipt) from pgaq.hold(%s, id => %s)"
    for _ in range(MAX_ATTEMPTS - 1):
        rig.value(fail, rig.queue, rig.queue, job.id)


@case()
def kill_9_costs_an_attempt_and_a_poison_message_dies_alone(rig: Rig) -> None:
    fresh = [rig.occupy_a_handler()]
    with rig.db.transaction():
        before, poison, after = rig.send(), rig.send("wait"), rig.send()
        for job in (before, poison, after):
            bring_to_last_attempt(rig, job)
    rig.until("the poison message is handled", lambda: rig.subject.attempts_at(poison.n))
    rig.expect_done(before, after, attempt=MAX_ATTEMPTS)
    # No handler stays free, since its take could get a job from a connection that ends first.
    fresh += [rig.occupy_a_handler() for _ in range(CONCURRENCY - 2)]
    rig.kill()

    for job in fresh:
        job.release()
    rig.start()
    rig.expect_done(*fresh, attempt=2)
    rig.expect_dead(poison, MAX_ATTEMPTS)
    expect("the calls on the poison message", rig.subject.attempts_at(poison.n), [])


@case()
def sigterm_lets_running_handlers_finish(rig: Rig) -> None:
    running = [rig.occupy_a_handler() for _ in range(CONCURRENCY)]
    backlog = rig.send_many(100)
    rig.subject.process.terminate()
    time.sleep(0.5)
    expect("its exit status while handlers run", rig.subject.process.poll(), None)
    for job in running:
        job.release()
    rig.expect_clean_exit()
    rig.expect_done(*running, attempt=1)
    # On a slow machine it may have taken a few before it saw the signal.
    expect("the last job of the backlog", rig.state(backlog[-1]), ["ready", 0])
    charged = "select count(*) from pgaq.messages(%s) where id >= %s and attempts > 0"
    expect(
        "the jobs of the backlog that were charged", rig.value(charged, rig.queue, backlog[0].id), 0
    )


# Workers with other settings.


@case("timeout")
def the_grace_period_ends(rig: Rig) -> None:
    rig.empty_queue(max_attempts=1)
    rig.start(grace=0.2)
    job = rig.occupy_a_handler()
    rig.subject.process.terminate()
    rig.expect_clean_exit()
    rig.expect_dead(job, 1, error="")


@case("timeout", "drain")
def a_handler_that_takes_too_long_is_a_failed_attempt(rig: Rig) -> None:
    rig.empty_queue(max_attempts=1)
    overdue = [rig.send("wait")]
    if rig.mode == "transactional":
        overdue.append(rig.send(trap="hang"))
    rig.start(timeout=0.5, drain=1)
    rig.expect_clean_exit()
    for job in overdue:
        rig.expect_dead(job, 1, error="")


@case("drain")
def a_drain_waits_for_a_retry_but_not_for_a_delay(rig: Rig) -> None:
    rig.empty_queue()
    ready, retried, delayed = rig.send(), rig.send(), rig.send(delay="1 h")
    fail = "select pgaq.nack(%s, receipt, delay => '1 s') from pgaq.hold(%s, id => %s)"
    rig.value(fail, rig.queue, rig.queue, retried.id)
    rig.start(drain=1)
    rig.expect_clean_exit()
    rig.expect_done(ready, retried)
    expect("the delayed job", rig.state(delayed), ["waiting", 0])


@case("round_trips", "drain", modes=("transactional",))
def a_job_takes_few_round_trips_whatever_its_outcome(rig: Rig) -> None:
    rig.empty_queue(max_attempts=1)
    acts = ["ok", "fail", *filter(rig.has, ["snooze", "give_up"])]
    acts += ["wait"] if rig.has("timeout") else []
    # Only the best of each kind counts. A driver may prepare a statement in a trip of its own.
    tries = range(3)
    jobs = {act: [rig.send(act) for _ in tries] for act in acts}
    jobs["refuse_commit"] = [rig.send(trap="refuse_commit") for _ in tries]
    rig.send()
    rig.start(concurrency=1, drain=1, **({"timeout": 0.5} if rig.has("timeout") else {}))
    rig.expect_clean_exit()
    counted = rig.proxy.trips_after
    for outcome, alike in jobs.items():
        trips = min(counted[job.n] for job in alike if job.n in counted)
        if trips > MOST_ROUND_TRIPS:
            raise Nonconforming(f"a job that does {outcome!r} takes {trips} round trips")
