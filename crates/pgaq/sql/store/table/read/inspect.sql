-- The rows of a lane within these ranges, in dequeue order, each with its true state. It locks and
-- writes nothing. A message in flight is 'leased' if a lease has it, and 'in flight' if an open
-- transaction does; the attempt of the second kind is not among its failures yet.
--
-- Being stable, it shares its caller's snapshot, so a query over a queue and its exception queue
-- cannot miss a message that moves between them.
create or replace function pgaq_store.inspect(
  q pgaq_private.queues, the_lane int, ranges nummultirange, states text[], max_rows int,
  pattern text default null, only_died_in int default null
) returns setof pgaq_private.inspection language plpgsql stable as $$
declare
  clock constant timestamptz := clock_timestamp();
  is_retained constant boolean := the_lane < 0;
  -- Marks mean nothing on retained rows, or in a route's lane.
  no_marks constant nummultirange :=
    case when is_retained or pgaq_private.is_route(q, the_lane) then '{}'::nummultirange end;
  n constant pgaq_private.lane_notes := case
    when no_marks is null and pgaq_private.slots_in_use() <> 0
    then pgaq_private.notes_of(the_lane) end;
  consumer constant text :=
    (select c.name from pgaq_private.consumers_of(q) c where c.lane = the_lane);
begin
  ranges := pgaq_store.with_correlation(the_lane, ranges, pattern);
  return query
    select d.message, s.state, s.failures, d.died_in,
      case when s.state = 'dead'
        then row(q.name, consumer, s.cause, s.failures, s.died_at, null)::pgaq_private.death
        else d.death end
    from (
      select c.tid, c.cause_of_death as cause, v.state,
        c.failures - (h.is_running and c.failures > c.stored_failures)::int as failures,
        least(c.failed_at, c.expires_at, c.leased_until, clock) as died_at
      from pgaq_store.counted_rows(q, the_lane, ranges, n, clock, pattern, no_marks) c,
        -- Whoever holds a row whose attempt is over is only storing its failures.
        lateral (select c.is_held and c.failed_at is null
          and (c.failures > c.stored_failures or c.cause_of_death is null) offset 0) h (is_running),
        lateral (select case
          when pgaq_private.is_leased(c.leased_until, clock) then 'leased'
          else pgaq_private.state_of(
            is_retained, h.is_running, c.cause_of_death, c.due, c.id, c.gated, clock)
          end offset 0) v (state)
      where (not is_retained or pgaq_private.is_delayed(c.due, clock))
        and (only_died_in is null or c.died_in = only_died_in)
        and (states is distinct from '{dead}' or c.cause_of_death is not null)
        -- A job that was cancelled while it ran is no dead letter when its lease is over.
        and (c.cause_of_death is null or c.leased_until is null or (
          select not pgaq_private.is_cancelled(death) from pgaq_store.deliveries
          where ctid = c.tid))
        and (states is null or v.state = any(states))
      limit max_rows) s,
      lateral (
        select d.died_in, d.death,
          pgaq_store.message(d, coalesce(d.payload, b.payload), coalesce(d.bytes, b.bytes),
            coalesce(d.headers, b.headers), s.failures + 1, q.grouped, null) as message
        from pgaq_store.deliveries d left join lateral (
          select * from pgaq_store.bodies where d.shared and id = d.id offset 0) b on true
        where d.ctid = s.tid offset 0) d;
end $$;
