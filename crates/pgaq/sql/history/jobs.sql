-- A message as each of its consumers has it, whatever the caller's rights. A row that still lies in
-- a queue says most, and for the others the history has an end. Being stable, it reads both under
-- one snapshot, and so cannot miss a message that finishes meanwhile.
create or replace function pgaq_private.jobs(id bigint)
returns setof pgaq_private.job language plpgsql stable set jit = off as $$
declare
  events constant pgaq_private.event[] := array(select e from pgaq_private.events_of(id) e);
  -- An exception queue is no home: the message may have been redriven from there. Nor does a
  -- failure prove one, since pgaq.record_failure takes any id on trust.
  home constant int := (
    select q.id from unnest(events) e join pgaq_private.queues q on q.id = e.queue_id
    where not q.takes_dead and e.event <> 'failed' limit 1);
begin
  return query
    with told as (
      select e.queue_id, e.consumer, max(e.run) as run, array_agg(e order by e.at) as events
      from unnest(events) e group by e.queue_id, e.consumer
    ), ended as (
      select e.queue_id, e.consumer, e.event, e.attempt, e.enqueued_at, e.at, e.why
      from told t, unnest(t.events) e
      where e.run = t.run and pgaq_private.is_end(e.event)
    ), best as (
      -- A purge cancels a message that an open transaction may go on to process.
      select distinct on (queue_id, consumer) * from (
        select *, case when pgaq_private.is_end(state) then 4 else 1 end as rank
        from pgaq_private.stored_jobs(id, home)
        union all
        select *, case event when 'processed' then 2 else 3 end from ended) known
      order by queue_id, consumer, rank, finished_at desc
    )
    select b.queue_id, b.consumer, b.state, b.attempts, b.enqueued_at, b.finished_at, b.reason,
      coalesce(t.run, 0), t.events
    from best b left join told t
      on t.queue_id = b.queue_id and coalesce(t.consumer, '') = coalesce(b.consumer, '');
end $$;

-- What the rows of a message say. A dead letter counts for the queue that it died in.
--
-- An index of all ids would slow every enqueue. So unless the message's `home` is known, it asks
-- each queue that holds anything.
create or replace function pgaq_private.stored_jobs(id bigint, home int)
returns table (
  queue_id int, consumer text, state text, attempts int, enqueued_at timestamptz,
  finished_at timestamptz, reason text
) language plpgsql stable as $$
declare
  searched constant int[] := case when home is null then pgaq_private.queues_to_search() else
    array(
      select e.id from pgaq_private.queues q, pgaq_private.exception_queues_of(q) e
      where q.id = home) || home
  end;
  place record;
begin
  for place in
    select q, c.name, side.lane, positions
    from pgaq_private.queues q, pgaq_private.consumers_of(q) c,
      -- Processed messages are retained in the lane's negative.
      lateral (select c.lane union all select -c.lane where q.retention > interval '0') side (lane),
      pgaq_store.positions_of(q, side.lane, array[stored_jobs.id]) positions
    where q.id = any(searched) and q.kind in ('queue', 'exception') and not isempty(positions)
  loop
    return query
      select coalesce(i.died_in, (place.q).id),
        case when i.died_in is null then place.name else (i.death).consumer end,
        s.state,
        case when s.state = 'dead' then (i.death).attempts
          when s.state <> 'processed' then i.failures + (i.state = 'in flight')::int end,
        (i.message).enqueued_at,
        case s.state when 'processed' then (i.message).ready_at - (place.q).retention
          else (i.death).at end,
        (i.death).reason
      from pgaq_store.inspect(place.q, place.lane, place.positions, null, null) i,
        pgaq_private.job_state(i.state, i.died_in, i.death) s (state);
  end loop;
end $$;
