create or replace function pgaq.job(id bigint) returns setof pgaq.job_status
language plpgsql stable security definer set search_path = pg_catalog, pg_temp set jit = off
rows 1 as $$
begin
  return query
    select q.name::text collate "default", j.consumer, j.state, j.attempts, tried.started_at,
      greatest(j.finished_at, said.result_at), pgaq_gate.legible(said.progress),
      pgaq_gate.legible(said.result),
      case when pgaq_private.may(q.rights, 'dequeue or manage') then coalesce(
        pgaq_gate.legible(tried.last_error), pgaq_private.last_error(q.id, j.consumer, job.id))
      end,
      j.reason, j.enqueued_at
    from pgaq_private.jobs(job.id) j join pgaq_private.queues q on q.id = j.queue_id,
      lateral (
        select (array_agg(a.started_at order by a.ordinality desc))[1] as started_at,
          (array_agg(a.error order by a.ordinality desc)
            filter (where a.error is not null))[1] as last_error
        from pgaq_private.attempts_of(j, is_whole => false) with ordinality a) tried,
      lateral (
        select (array_agg(e.value order by e.at desc) filter (where e.event = 'progress'))[1]
            as progress,
          (array_agg(e.value order by e.at desc)
            filter (where e.event in ('processed', 'result')))[1] as result,
          max(e.at) filter (where e.event = 'result') as result_at
        from unnest(j.events) e where e.run = j.run) said
    where pgaq_private.may(q.rights, 'any')
    order by q.id, j.consumer;
end $$;

comment on function pgaq.job is $doc$
Says how far a message has come, in whichever queue it is. There is a row for each consumer.

| `state` | The message |
|---|---|
| `waiting` | is delayed, waits for a retry, or waits for a message that it depends on |
| `ready` | can be taken, once its key and the queue's limits allow |
| `running` | is leased, or held by an open transaction |
| `processed` | is done |
| `dead` | will not be tried again; `reason` is as in `dead_letters` |
| `cancelled` | was removed; `reason` is `cancelled`, `purged` or `unsubscribed` |

`attempts` counts those that have begun, and `started_at` is when the last one did. `progress` is
the latest that was reported. A finished message is known for as long as its queue's `history`.

It needs any right on the message's queue, and `last_error` needs `dequeue` or `manage`. It gives no
rows for a message that is unknown, in a ring, or in a queue on which the caller has no right.
$doc$;
