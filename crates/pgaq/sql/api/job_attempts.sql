create or replace function pgaq.job_attempts(id bigint)
returns table (
  queue text, consumer text, attempt int, outcome text, started_at timestamptz,
  finished_at timestamptz, error text, worker text, login text, client_addr inet, pid int
) language plpgsql stable security definer set search_path = pg_catalog, pg_temp set jit = off
rows 5 as $$
begin
  return query
    select q.name::text collate "default", j.consumer, a.attempt, a.outcome, a.started_at,
      a.finished_at, pgaq_gate.legible(a.error), a.worker, a.login, a.client_addr, a.pid
    from pgaq_private.jobs(job_attempts.id) j join pgaq_private.queues q on q.id = j.queue_id,
      pgaq_private.attempts_of(j, is_whole => j.enqueued_at + q.history > clock_timestamp())
        with ordinality a
    where pgaq_private.may(q.rights, 'dequeue or manage')
    order by q.id, j.consumer, a.ordinality;
end $$;

comment on function pgaq.job_attempts is $doc$
Lists the attempts at a message, for each consumer, oldest first.

| `outcome` | The attempt |
|---|---|
| `running` | is under way |
| `processed` | succeeded |
| `failed` | ended with `nack` or `record_failure`, or the history does not say how it failed |
| `snoozed` | was put off, and does not count, so the next one has the same number |
| `lease ran out` | was not answered in time |
| `rolled back` | ended with a rollback or a lost connection, which leaves no times and no worker |
| `cancelled` | was stopped by `cancel` or a purge |

`worker` is the connection's `application_name`. `login`, `client_addr` and `pid` are as in
`pg_stat_activity`. After a `redrive` or a replay the numbers start again. An attempt that failed
before the queue was given its `history` also shows as `rolled back`.

Without `history` on the queue, there are only the numbers of a pending message's attempts. It needs
the `dequeue` or the `manage` right, and gives no rows without.
$doc$;
