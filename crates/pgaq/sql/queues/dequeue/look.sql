-- A page of ready messages, after the one with this id and priority. A caller that looks in order
-- `to_take` is refused where a take would be.
create or replace function pgaq_gate.look(
  queue text, batch_size int, consumer text, id bigint, correlation text,
  after bigint, after_priority int, to_take boolean default false
) returns pgaq.message[]
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  q constant pgaq_private.queues := pgaq_private.open_queue(queue, 'dequeue');
  c constant pgaq_private.consumers := pgaq_private.consumer_named(q, consumer);
begin
  perform pgaq_gate.check_batch_size(queue, batch_size);
  if to_take and not q.dequeue_enabled then
    perform pgaq_private.refuse_stopped(q, 'dequeue');
  elsif pgaq_private.is_ring(q) then
    return pgaq_private.ring_browse(q, c, batch_size, id, correlation, after, to_take);
  end if;
  return pgaq_private.browse_lane(q, c.lane, batch_size, id, correlation,
    pgaq_private.positions_after(q, c.lane, after, after_priority));
end $$;

-- A message that is gone is taken to have had this priority, or else 0. In a fair queue, all the
-- rest then count as after it.
create or replace function pgaq_private.positions_after(
  q pgaq_private.queues, lane int, id bigint, priority int
) returns nummultirange language plpgsql as $$
begin
  if id is null then
    return pgaq_private.all_positions();
  end if;
  return pgaq_private.all_positions() * pgaq_private.from_to(coalesce(
    upper(pgaq_store.positions_of(q, lane, array[id])),
    pgaq_private.position(coalesce(priority, 0) * q.by_priority::int, id) + 1), null);
end $$;

create or replace function pgaq_private.browse_lane(
  q pgaq_private.queues, lane int, batch_size int, id bigint, correlation text,
  within nummultirange
) returns pgaq.message[] language plpgsql as $$
declare
  ranges constant nummultirange := within * case
    when id is null then pgaq_store.live_ranges(q, lane)
    else pgaq_store.positions_of(q, lane, array[id]) end;
begin
  if batch_size > 1 then
    batch_size := pgaq_store.rows_within_limit(
      q, lane, ranges, batch_size, correlation, clock_timestamp(), held_too => true);
  end if;
  return array(
    select (ready.i).message from (
      select i, row_number() over () as n
      from pgaq_store.inspect(q, lane, ranges, '{ready,in flight}', batch_size, correlation) i
      union all
      select i, null from pgaq_private.unmoved_dead(q, within, correlation) i
      where q.takes_dead and coalesce((i.message).id = id, true)
    ) ready
    -- The lane's own rows are in order already, which in a fair queue is by turn.
    order by case when q.takes_dead then pgaq_private.place_of(q, (ready.i).message) end, ready.n
    limit batch_size);
end $$;
